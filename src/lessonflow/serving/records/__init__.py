"""The records of classes in the store. A server and the teacher's view share nothing else."""
