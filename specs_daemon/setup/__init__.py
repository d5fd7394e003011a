"""Setting a box up: the demo, the starter configuration, the doctor and the service installer."""
