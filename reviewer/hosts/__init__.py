"""One package for each code host. Each implements `gate.host.Host` and reads the variables of its own CI.

The modules beside those packages hold what several hosts share.
"""
