backend: rules
