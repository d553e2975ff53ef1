-------------------------- MODULE MCSynchroRefines --------------------------
\* MCSynchroFree, with each step held to Learners.tla.
EXTENDS MCSynchroSometimes, SynchroRefinement

RefinesInit == FreeInit /\ TrackInit
RefinesNext == FreeNext /\ Track
=============================================================================
