-------------------------- MODULE TraceConvergence --------------------------
(***************************************************************************)
(* What a trace is checked against. Each line names an action of Next and  *)
(* its parameters; TraceConvergence.cfg lists what must hold on the way.   *)
(***************************************************************************)
EXTENDS Convergence

\* What may follow a segment that a crash left unclosed.
RecoveryActions == {"Recover", "Wipe", "Restore", "LosePages", "LoseCells"}

\* These range over the whole history, so they are checked now and then, and at the end.
PeriodicInvariants == {
    "PrefixClosed", "CausallyClosed", "FrontierIsHonest", "EqualFrontiersAgree", "AddWins",
    "ReadsOwnWrites", "OwnWritesAreNeverHeld", "LackedIsRetained", "DotsAreUnique",
    "SnapshotsAreOneMoment"}

=============================================================================
