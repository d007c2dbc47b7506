"""An example gateway with OutputQuality, and a scripted upstream to try it on."""
