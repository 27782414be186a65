_target_: faulty.Faulty
