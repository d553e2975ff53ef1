------------------------------- MODULE Gossip -------------------------------
\* Nodes tell each other of their cells, and the newest write of a key wins.
EXTENDS Naturals

CONSTANTS Node, Off

Guards == {"newest", "clock"}

VARIABLES
    node,  \* node[n] has a clock, its cells by key, and the times it has seen
    net,
    heard  \* a ghost: heard[n] holds <<key, time>> for all that reached n

vars == <<node, net, heard>>

Init ==
    /\ node = [n \in Node |-> [clock |-> 0, cells |-> <<>>, seen |-> {}]]
    /\ net = {}
    /\ heard = [n \in Node |-> {}]

Store(n, key, cell) ==
    LET me    == node[n]
        stale == IF key \in DOMAIN me.cells THEN me.cells[key].time > cell.time ELSE FALSE
        wins  == ~stale \/ "newest" \in Off
    IN
    /\ node' = [node EXCEPT
          ![n].clock = IF cell.time > @ \/ "clock" \in Off THEN cell.time ELSE @,
          ![n].seen  = @ \cup {cell.time},
          ![n].cells = IF wins THEN [k \in DOMAIN @ \cup {key} |-> IF k = key THEN cell ELSE @[k]] ELSE @]
    /\ heard' = [heard EXCEPT ![n] = @ \cup {<<key, cell.time>>}]

Write(n, key, cell) ==
    /\ cell.time > node[n].clock
    /\ Store(n, key, cell)
    /\ UNCHANGED net

Tell(n, p, key) ==
    /\ key \in DOMAIN node[n].cells
    /\ net' = net \cup {[to |-> p, key |-> key, cell |-> node[n].cells[key]]}
    /\ UNCHANGED <<node, heard>>

Hear(n, m) ==
    /\ m \in net
    /\ m.to = n
    /\ Store(n, m.key, m.cell)
    /\ net' \in {net, net \ {m}}

Forget(n, key) ==
    /\ node' = [node EXCEPT ![n].cells = [k \in DOMAIN @ \ {key} |-> @[k]]]
    /\ heard' = [heard EXCEPT ![n] = {h \in @ : h[1] # key}]
    /\ UNCHANGED net

Restart(n) ==
    /\ node' = [node EXCEPT ![n].seen = {}]
    /\ UNCHANGED <<net, heard>>

Next ==
    \E n \in Node :
        \/ Restart(n)
        \/ \E key \in Nat :
              \/ Forget(n, key)
              \/ \E cell \in [time : Nat, text : Nat] : Write(n, key, cell)
              \/ \E p \in Node : Tell(n, p, key)
        \/ \E m \in net : Hear(n, m)

NewestWins == \A n \in Node : \A h \in heard[n] : node[n].cells[h[1]].time >= h[2]

NobodyIsCalledZ == "z" \notin Node

ClocksRise == [][\A n \in Node : node'[n].clock >= node[n].clock]_vars
=============================================================================
