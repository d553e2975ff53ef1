---------------------------- MODULE TraceGossip -----------------------------
EXTENDS Gossip

PeriodicInvariants == {"NewestWins"}

RecoveryActions == {"Restart"}
=============================================================================
