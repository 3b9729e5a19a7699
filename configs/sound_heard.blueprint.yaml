# Copy this file to blueprints/automation/streamscene/ in Home Assistant's configuration folder.
blueprint:
  name: "Sound heard: notify me, with the clip"
  description: >-
    Sends a notification as soon as streamscene hears a sound, and again with its clip once that is whole.
    In the companion app the second replaces the first, and a tap plays the clip if the review page is on.
  domain: automation
  homeassistant:
    min_version: 2024.11.0
  input:
    sounds:
      name: Sound
      description: The Sound entity of each stream that you want to hear of.
      selector:
        entity:
          multiple: true
          filter:
            integration: mqtt
            domain: event
    clips:
      name: Clip
      description: The Clip entities of the same streams. A stream has one if its settings ask for clips.
      default: []
      selector:
        entity:
          multiple: true
          filter:
            integration: mqtt
            domain: event
    effects:
      name: Effects
      description: Choose some, or type any name from `streamscene effects`. None means all, speech and music too.
      default: [smoke_alarm, baby_cry, dog, glass_break, doorbell, door_knock]
      selector:
        select:
          multiple: true
          custom_value: true
          options: [smoke_alarm, alarm, baby_cry, dog, cat, glass_break, doorbell, door_knock, scream, siren, speech]
    notify:
      name: Notify action
      description: Such as notify.mobile_app_my_phone.
      default: notify.notify
      selector:
        text:

mode: queued
max: 20

variables:
  effects: !input effects
  heard: "{{ dict(trigger.to_state.attributes) if trigger.to_state else {} }}"

triggers:
  - trigger: state
    entity_id: !input sounds
  - trigger: state
    entity_id: !input clips

conditions:
  - alias: It is a new event, and not the last one coming back after a restart
    condition: template
    value_template: >-
      {{ trigger.from_state is not none and trigger.to_state is not none
         and trigger.from_state.state != 'unavailable'
         and trigger.to_state.state not in ['unknown', 'unavailable']
         and (trigger.from_state.state != trigger.to_state.state
              or trigger.from_state.attributes.get('effect') != heard.get('effect')) }}
  - alias: It is wanted, and not the same sound as a more specific one that is
    condition: template
    value_template: >-
      {{ (heard.get('effect') in effects and heard.get('child') not in effects) if effects else not heard.get('child') }}

actions:
  - action: !input notify
    data:
      title: "{{ heard.effect | replace('_', ' ') | capitalize }} heard in {{ heard.stream }}"
      message: >-
        At {{ heard.start_unix | timestamp_custom('%H:%M:%S') }}.
        {{- ' Clip: ' ~ (heard.get('url') or heard.path) if 'path' in heard else '' }}
      data: >-
        {{ dict({'tag': 'streamscene ' ~ heard.stream ~ ' ' ~ heard.effect ~ ' ' ~ heard.start_s, 'alert_once': 'path' in heard},
                **({'url': heard.url, 'clickAction': heard.url} if heard.get('url') else {})) }}
