name: emergency
