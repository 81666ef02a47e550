# docker compose -f deploy/compose.yaml up --detach --build; see docs/deployment.md.
name: inspector

services:
  station:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: inspector:local
    pull_policy: build
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    # GigE Vision finds cameras by broadcast and streams to ports of its own choosing.
    network_mode: host
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
    # For a PLC on RS-485 or a barcode reader:
    # devices: ["/dev/ttyUSB0"]
    volumes:
      - /etc/inspector:/etc/inspector:ro
      # rslave lets a share that is mounted below it later appear in the container.
      - /srv/inspector:/srv/inspector:ro,rslave
      - /etc/localtime:/etc/localtime:ro # shifts begin at local times
      - data:/var/lib/inspector
      - cache:/var/cache/inspector
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ulimits:
      rtprio: 99 # pylon gives its receive thread a real-time priority
    healthcheck:
      # Only shown by `docker ps`. Keep the address in step with [web].
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8080/health/live", timeout=3)
      interval: 30s
      start_period: 1m
    logging:
      driver: local # rotates, unlike the default

volumes:
  data:
  cache:
