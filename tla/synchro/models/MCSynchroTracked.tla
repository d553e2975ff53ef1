-------------------------- MODULE MCSynchroTracked --------------------------
\* MCSynchro, with each step held to Learners.tla.
EXTENDS MCSynchro, SynchroRefinement

TrackedInit == MCInit /\ TrackInit
TrackedNext == MCNext /\ Track
TrackedView == <<View, state, reign, said>>
=============================================================================
