"""From the readings that travel beside the hops to faults, and to the loudness of scenes, hours and files."""
