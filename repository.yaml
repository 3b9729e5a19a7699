# With this, Home Assistant takes the address of this repository as a source of add-ons.
name: streamscene
