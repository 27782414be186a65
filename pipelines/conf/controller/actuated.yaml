_target_: trafficlab.controllers.actuated.Actuated
