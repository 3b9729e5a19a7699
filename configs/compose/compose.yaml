# streamscene with a broker of its own. docs/container.md has the steps.
name: streamscene

services:
  streamscene:
    build: ../..
    env_file: .env
    volumes:
      - ./settings:/config:ro
      - data:/data
    depends_on:
      - broker
    init: true
    restart: unless-stopped
    read_only: true
    tmpfs: /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: &capped
      driver: json-file
      options: { max-size: 10m, max-file: "3" }

  broker:
    image: eclipse-mosquitto:2.0
    user: mosquitto
    entrypoint: [sh, /broker/start.sh]
    environment:
      MQTT_PASSWORD: ${MQTT_PASSWORD:?put a password in configs/compose/.env, as docs/container.md shows}
    volumes:
      - ./broker:/broker:ro
    ports:
      # Only this machine can reach it, unless .env sets MQTT_ADDRESS.
      - ${MQTT_ADDRESS:-127.0.0.1}:1883:1883
    restart: unless-stopped
    read_only: true
    tmpfs: /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: *capped

volumes:
  data:
