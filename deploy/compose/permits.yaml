# Gives both replicas a key for permits. See docs/deployment.md.
x-replica: &replica
  environment:
    FAILSHUT_PERMIT_KEY: /etc/failshut/permits/keys.pem
  volumes:
    - ./secrets/permits:/etc/failshut/permits:ro

services:
  failshut-1: *replica
  failshut-2: *replica
