_target_: trafficlab.controllers.rl.Learned
policy: null
