_target_: trafficlab.controllers.fixed.Fixed
