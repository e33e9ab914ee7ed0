"""What devices send, over HTTP and MQTT. A message is on the disk before its sender is told so."""
