_target_: trafficlab.controllers.max_pressure.MaxPressure
