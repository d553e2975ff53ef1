---------------------------- MODULE TraceSynchro ----------------------------
\* What a trace of impl/synchro is checked against: Synchro's own actions.
EXTENDS Synchro

\* What a step sends joins this set, and what it receives comes from it.
MessageVariables == {"net"}

PeriodicInvariants == {"CommitsAgree", "OneLeaderPerTerm"}

\* What must come first after a segment that a crash left unclosed.
RecoveryActions == {"Start"}
=============================================================================
