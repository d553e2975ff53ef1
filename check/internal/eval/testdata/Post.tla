-------------------------------- MODULE Post --------------------------------
(* Nodes that post numbers to each other.                                    *)
EXTENDS Naturals
CONSTANTS Node, Off
VARIABLES held, net
ASSUME Node # {}

Init == held = [n \in Node |-> {}] /\ net = {}

Keep(n, x) == held' = [held EXCEPT ![n] = @ \cup {x}]

Send(n, x) ==
    /\ x \notin held[n]
    /\ "limit" \in Off \/ x < 3
    /\ Keep(n, x)
    /\ net' = net \cup {[from |-> n, x |-> x]}

Receive(n, m) ==
    /\ m \in net /\ m.from # n
    /\ Keep(n, m.x)
    /\ net' \in {net, net \ {m}}

Save(n, x) == Keep(n, x) /\ UNCHANGED net
Remember(n) == held[n] = {} /\ Save(n, 0)

Talk(n) == (\E x \in 1..3 : Send(n, x)) \/ \E m \in net : Receive(n, m)
Next == \E n \in Node : Talk(n) \/ Remember(n)

Below(n, limit) == \A x \in held[n] : x < limit
Grows == \A n \in Node : held[n] \subseteq held'[n]
=============================================================================
