---------------------------- MODULE TraceGossip -----------------------------
EXTENDS Gossip

PeriodicInvariants == {"NewestWins"}

RecoveryActions == {"Restart"}

WaivedPromises == IF \E n \in Node : node[n].clock > 0 /\ DOMAIN node[n].cells = {} THEN {"a \"forgotten\" cell"} ELSE {}
=============================================================================
