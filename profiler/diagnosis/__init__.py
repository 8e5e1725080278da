"""Why it is slow or costly: findings from a result, the profile of past sessions, and the trend."""
