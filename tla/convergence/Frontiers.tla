----------------------------- MODULE Frontiers -----------------------------
(***************************************************************************)
(* How operations are named, ordered and counted.                          *)
(*                                                                         *)
(* A dot <<origin, seq>> names an operation and a key <<hlc, origin>>      *)
(* places it in the tree. A frontier maps an origin to a sequence number   *)
(* and covers that origin's dots up to it. Timestamps and origins are      *)
(* positive integers that are only ever compared.                          *)
(***************************************************************************)
EXTENDS Naturals

Larger(a, b) == IF a >= b THEN a ELSE b

Largest(numbers) == CHOOSE n \in numbers : \A other \in numbers : n >= other

DotOf(x) == <<x.origin, x.seq>>

KeyOf(op) == <<op.hlc, op.origin>>

LowestKey == <<0, 0>>

AtOrBelow(a, b) == a[1] < b[1] \/ (a[1] = b[1] /\ a[2] <= b[2])

EmptyFrontier == <<>>

Bound(f, origin) == IF origin \in DOMAIN f THEN f[origin] ELSE 0

Covers(f, dot) == dot[2] <= Bound(f, dot[1])

CoversAll(f, g) == \A origin \in DOMAIN g : g[origin] <= Bound(f, origin)

\* No origin ever maps to 0, so frontiers that cover the same dots are equal.
Raise(f, origin, seq) ==
    IF seq <= Bound(f, origin) THEN f
    ELSE [o \in DOMAIN f \cup {origin} |-> IF o = origin THEN seq ELSE f[o]]

Highest(f, g) == [o \in DOMAIN f \cup DOMAIN g |-> Larger(Bound(f, o), Bound(g, o))]

\* The dots that f covers and g does not.
Beyond(f, g) ==
    UNION {{<<o, seq>> : seq \in (Bound(g, o) + 1)..f[o]} : o \in DOMAIN f}

=============================================================================
