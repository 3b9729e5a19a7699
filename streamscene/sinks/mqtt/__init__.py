"""MQTT, and Home Assistant's discovery."""
