-------------------------------- MODULE Parts --------------------------------
(* Expressions and moves that read only parts of a nested state.            *)
EXTENDS Naturals, FiniteSets
VARIABLES x, y

Key == {"p", "q"}

Fields(field) == {x[k][field] : k \in DOMAIN x}
Links(k) == DOMAIN x[k].links
Total(k) == Cardinality({j \in Links(k) : x[k].links[j].a > 0})
Ones == {k \in DOMAIN x : x[k].a = 1}
Put(k, new) == x' = [x EXCEPT ![k] = new]

Report == <<
    Fields("a"), Fields("b"), Ones, Ones', Ones \cup Ones',
    \A k \in DOMAIN x : x[k].a <= x[k].b,
    \A k \in DOMAIN x : x[k].b <= x[k].a,
    \E k \in Key : k \notin DOMAIN x,
    \E k \in DOMAIN x : \E j \in Links(k) : x[k].links[j].b = y,
    \E k \in DOMAIN x : \A j \in DOMAIN x : k \in Links(j) /\ x[j].links[k].a = 1,
    [k \in DOMAIN x |-> <<Total(k), Links(k) \cup {k}>>],
    \A k \in DOMAIN x \cap DOMAIN x' : x'[k].a >= x[k].b,
    \E k \in DOMAIN x : ENABLED (x[k].a = 1 /\ y' = 1 /\ y' > x[k].b),
    (\E k \in DOMAIN x : ENABLED (x[k].a = 1 /\ y' = 1 /\ y' > x[k].b))'>>

\* Each pair is one comparison, with and without building the function.
Comparisons ==
    {<<Put(k, [x[k] EXCEPT !.a = 1 - @, !.b = n]), [x EXCEPT ![k] = [@ EXCEPT !.a = 1 - @, !.b = n]] = x'>> : k \in DOMAIN x, n \in 0..1}
        \cup {<<Put(k, [x[k] EXCEPT !.a = 1 - @, !.a = 1 - @]), x = x'>> : k \in DOMAIN x}
        \cup {<<x' # [x EXCEPT ![k].links[j].a = 1], [x EXCEPT ![k].links[j].a = 1] # x'>> : k \in Key, j \in Key}

Next ==
    \/ \E k \in DOMAIN x :
          \/ x[k].a = 1 /\ \E j \in Links(k) : x[k].links[j].b = 1 /\ Put(k, [x[k] EXCEPT !.a = 0]) /\ y' = 2
          \/ IF x[k].b = y THEN x[k].a = 0 /\ y' = 3 /\ x' = x
             ELSE x' = x /\ (y' = 4 \/ (Links(k) = {} /\ y' = 5))
          \/ x' = x /\ (x[k].b = 1 => y = 0 /\ y' = 6) /\ y' = 6
    \/ y' \in 7..8 /\ \E k \in Ones : y' = 7 + x[k].b /\ x' = x
    \/ \E k \in Ones, j \in Key : (k = j \/ y' = 9) /\ y' = 9 /\ x' = x
=============================================================================
