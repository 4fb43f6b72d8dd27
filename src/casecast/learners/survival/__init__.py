"""Learning how long something takes from waits that may not be over: arrays in, curves out."""
