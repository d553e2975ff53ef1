-------------------------------- MODULE Tank --------------------------------
\* A tank that is filled, sealed and emptied, for the tests to mutate.
EXTENDS Naturals

VARIABLES tank, peak  \* peak is a ghost

vars == <<tank, peak>>

On(guard) == TRUE

Full == tank.level >= tank.capacity

Init == tank = [level |-> 0, capacity |-> 3, sealed |-> FALSE] /\ peak = 0

Fill ==
    /\ On("brim") => ~Full
    /\ ~tank.sealed
    /\ tank' = [tank EXCEPT !.level = IF On("measure") THEN @ + 1 ELSE tank.capacity]
    /\ peak' = IF tank.level >= peak THEN tank.level + 1 ELSE peak

Seal ==
    /\ \A spare \in 1..2 : tank.level + spare > tank.capacity
    /\ tank' = [tank EXCEPT !.sealed = TRUE]
    /\ UNCHANGED peak

Empty ==
    /\ tank.sealed
    /\ tank.level > 0
    /\ tank' = [tank EXCEPT !.level = 0, !.sealed = FALSE]
    /\ UNCHANGED peak

Next == Fill \/ Seal \/ Empty

TypeOK == tank.level \in Nat /\ tank.sealed \in BOOLEAN

NeverSpills == tank.level <= 3

PeakIsBounded == peak <= 3

SealedIsFull == tank.sealed => Full

SealStays == [][tank.sealed /\ ~tank'.sealed => tank'.level = 0]_vars

\* This notices every change to Empty, harmful or not.
EmptiesAsWritten == [][tank'.level < tank.level => tank.sealed]_vars

Trivial == peak >= 0
=============================================================================
