"""The calls that the driver can make, and the values that it makes them with."""
