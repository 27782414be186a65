_target_: trafficlab.controllers.native.Native
