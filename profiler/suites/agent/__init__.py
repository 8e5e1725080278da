"""What suites with an agent share: the worker, its sandbox, the credential proxy, graders and the judge."""
