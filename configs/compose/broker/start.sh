#!/bin/sh
# Starts Mosquitto with one account, `streamscene`, whose password is MQTT_PASSWORD.
set -eu
: "${MQTT_PASSWORD:?the broker needs a password}"
umask 077
folder=$(mktemp -d)

# It asks twice. Through a pipe, the password shows in no list of processes.
printf '%s\n' "$MQTT_PASSWORD" "$MQTT_PASSWORD" | mosquitto_passwd -c "$folder/passwords" streamscene >/dev/null

# Nothing is stored: streamscene sends its state again whenever the broker is back.
cat >"$folder/mosquitto.conf" <<SETTINGS
listener ${MQTT_LISTENER:-1883}
allow_anonymous false
password_file $folder/passwords
SETTINGS
exec mosquitto -c "$folder/mosquitto.conf"
