# This makes the repository a Home Assistant add-on: see docs/container.md.
# It lies beside the Dockerfile, since the Supervisor builds from this folder alone.
name: streamscene
version: "0.2.0"
slug: streamscene
description: Hears dogs, alarms, crying and more in your cameras' sound
arch:
  - aarch64
  - amd64
stage: experimental
services:
  - mqtt:want
map:
  - type: addon_config
# The history is a database, and a copy made while it is written may be damaged.
backup: cold
options:
  cameras: []
schema:
  cameras:
    - name: str
      url: str
      username: str?
      password: password?
