name: grid3x3
