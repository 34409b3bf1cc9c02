"""What keeps going wrong in a fleet, and whether a change to it helped."""
