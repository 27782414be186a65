_target_: faulty.CrashesOnLoad
