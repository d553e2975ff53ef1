--------------------------- MODULE PrefixClosure ---------------------------
(***************************************************************************)
(* Writing, and folding: applying operations in causal order.              *)
(*                                                                         *)
(* Operations reach a replica's tree in any order. The hold lets one into  *)
(* the cells only after everything that its writer had seen. What is       *)
(* applied of each origin is then an unbroken prefix, which one number     *)
(* describes exactly. The frontier and the compact test both rely on that. *)
(***************************************************************************)
EXTENDS Shard

\* A dot stands for the lower ones of its origin too.
Implies(dots, dot) == \E named \in dots : named[1] = dot[1] /\ named[2] >= dot[2]

(***************************************************************************)
(* The causal heads of what is folded: the operations that no other folded *)
(* operation follows. Each is the last of its origin, so `news` need only  *)
(* name the origin. Waiting for the heads is waiting for all that is       *)
(* folded, however many origins there have been.                           *)
(***************************************************************************)
Heads(me) == {<<o, me.frontier[o]>> : o \in me.news \cap DOMAIN me.frontier}

OpsIn(queue, n) == UNION {queue[i].ops : i \in 1..n}

\* A write follows its origin's earlier writes, and so all that they wait for.
AlreadyAwaited(me, dot) ==
    LET NamedIn(ops) == \E op \in ops : op.origin = me.origin /\ Implies(op.after, dot)
    IN dot[1] = me.origin \/ NamedIn(OpsIn(me.queue, Len(me.queue))) \/ NamedIn(me.tree)

\* The causal dependencies that the next write has to name.
Predecessors(me) == {dot \in Heads(me) : ~AlreadyAwaited(me, dot)}

(***************************************************************************)
(* Predecessors is the least choice for op.after, and a whole version      *)
(* vector is another. A write may wait only for what its writer has        *)
(* applied or written, and must wait for every head.                       *)
(***************************************************************************)
SafePredecessors(me, op) ==
    /\ \A dot \in op.after :
          IF dot[1] = op.origin THEN dot[2] < op.seq ELSE Covers(me.frontier, dot)
    /\ \A dot \in Heads(me) : Implies(op.after, dot) \/ AlreadyAwaited(me, dot)

(***************************************************************************)
(* Taken by r when a client writes there (rule P1). The operation's        *)
(* context must cover the entries that it replaces, and may name any other *)
(* dot that r has applied. The operation only joins the log's queue:       *)
(* nobody sees it until it is durable.                                     *)
(***************************************************************************)
Write(r, op) ==
    LET me == replica[r] IN
    /\ Serves(me)
    /\ op.table \in me.tables
    /\ me.origin \in {0, op.origin}
    /\ op.seq = me.seq + 1
    /\ op.hlc > me.clock
    /\ SafePredecessors(me, op)
    /\ \A put \in op.puts : put[1] \in op.touches
    /\ \A entry \in me.cells : Touches(op, entry) => Observed(op, entry)
    /\ \A dot \in op.context : Applied(me, dot)
    /\ Become(r, [me EXCEPT
          !.origin = op.origin, !.seq = op.seq, !.clock = op.hlc,
          !.tree  = IF On("durable-write") THEN @ ELSE @ \cup {op},
          !.queue = Append(@, [ops |-> {op}, local |-> TRUE])])
    /\ LET past == ghost.folded[r] \cup {own \in Written : own.origin = op.origin}
       IN ghost' = [ghost EXCEPT
              !.saw = [w \in Written \cup {op} |-> IF w = op THEN past ELSE @[w]]]
    /\ UNCHANGED <<disk, net>>

(***************************************************************************)
(* Taken by r when the first n batches of its queue reach its disk         *)
(* (rule P2). Its own writes among them enter its tree. Received           *)
(* operations share the log, so a write is durable only after all that its *)
(* writer saw.                                                             *)
(***************************************************************************)
Persist(r, n) ==
    LET me  == replica[r]
        own == UNION {me.queue[i].ops : i \in {j \in 1..n : me.queue[j].local}}
    IN
    /\ n \in 1..Len(me.queue)
    /\ Become(r, [me EXCEPT !.queue = SubSeq(@, n + 1, Len(@)), !.tree = @ \cup own])
    /\ disk' = [disk EXCEPT ![r].log = @ \cup OpsIn(me.queue, n)]
    /\ UNCHANGED <<net, ghost>>

(***************************************************************************)
(* The hold, which is causal delivery (rule P3). An operation that is      *)
(* neither applied nor ready is held.                                      *)
(***************************************************************************)
Deliverable(me, op) ==
    /\ ~Applied(me, DotOf(op))
    /\ On("hold") => op.seq = Bound(me.frontier, op.origin) + 1
    /\ On("context-hold") => \A dot \in op.after : Covers(me.frontier, dot)

Ready(me, op) == Deliverable(me, op) /\ (On("table-hold") => op.table \in me.tables)

\* Where the unbroken run of origin's dots that starts above `seq` ends.
EndOfRun(dots, origin, seq) ==
    CHOOSE end \in {seq} \cup {dot[2] : dot \in dots} :
        /\ end >= seq
        /\ \A n \in (seq + 1)..end : <<origin, n>> \in dots
        /\ <<origin, end + 1>> \notin dots

(***************************************************************************)
(* Adds op to the frontier, which is a version vector (rule P5). Its bound *)
(* for an origin stops below a hole, even if the hold lets an operation    *)
(* past one.                                                               *)
(***************************************************************************)
Advance(me, op) ==
    LET dots  == me.pending \cup {DotOf(op)}
        bound == IF On("prefix-bound")
                 THEN EndOfRun(dots, op.origin, Bound(me.frontier, op.origin))
                 ELSE op.seq
        next  == Raise(me.frontier, op.origin, bound)
    IN [me EXCEPT !.frontier = next, !.pending = {dot \in dots : ~Covers(next, dot)}]

(***************************************************************************)
(* Taken by r to apply an operation of its tree that is ready (rule P4).   *)
(* This is the only way into the cells for an operation, wherever it came  *)
(* from. It becomes a head in place of those that it follows. Folding its  *)
(* own write lets r acknowledge it.                                        *)
(***************************************************************************)
Fold(r, op) ==
    LET me  == replica[r]
        own == op.origin = me.origin
    IN
    /\ op \in me.tree
    /\ Ready(me, op)
    /\ Become(r, [Advance(me, op) EXCEPT
          !.cells = IF op.table \in me.tables THEN FoldInto(@, op) ELSE @,
          !.news  = {o \in @ : ~Implies(op.after, <<o, Bound(me.frontier, o)>>)} \cup {op.origin}])
    /\ ghost' = [ghost EXCEPT
          !.folded[r] = @ \cup {op},
          !.acked[r]  = IF own THEN @ \cup {op} ELSE @]
    /\ UNCHANGED <<disk, net>>

(***************************************************************************)
(* Taken by r when its application opens a table, or when it meets one     *)
(* that a peer uses, so that operations on that table can fold (rule P6).  *)
(***************************************************************************)
RegisterTable(r, table) ==
    /\ table \notin replica[r].tables
    /\ Become(r, [replica[r] EXCEPT !.tables = @ \cup {table}])
    /\ UNCHANGED <<disk, net, ghost>>

----------------------------------------------------------------------------
PrefixClosed ==
    \A r \in Replica :
        LET dots == {DotOf(op) : op \in ghost.folded[r]}
        IN \A dot \in dots : dot[2] = 1 \/ <<dot[1], dot[2] - 1>> \in dots

NothingPending == \A r \in Replica : replica[r].pending = {}

CausallyClosed ==
    \A r \in Replica : \A op \in ghost.folded[r] : ghost.saw[op] \subseteq ghost.folded[r]

\* Everything that is folded is a head, or in the true causal past of one.
HeadsCoverFolded ==
    \A r \in Replica :
        LET dots  == Heads(replica[r])
            heads == {op \in ghost.folded[r] : DotOf(op) \in dots}
        IN ghost.folded[r] \subseteq heads \cup UNION {ghost.saw[op] : op \in heads}

\* So folding in key order never has to skip an operation and come back to it.
KeysFollowCausality == \A op \in Written : \A earlier \in ghost.saw[op] : earlier.hlc < op.hlc

\* A replica claims exactly what it has folded.
FrontierIsHonest == \A r \in Replica : ghost.folded[r] = WrittenWithin(replica[r])

EqualFrontiersAgree ==
    \A r, q \in Replica :
        LET a == replica[r]
            b == replica[q]
        IN a.frontier = b.frontier /\ a.pending = b.pending =>
              ghost.folded[r] = ghost.folded[q] /\ a.cells = b.cells

AddWins ==
    \A r \in Replica :
        replica[r].cells =
            AddWinsValue({op \in ghost.folded[r] : op.table \in replica[r].tables}, ghost.saw)

ReadsOwnWrites ==
    \A r \in Replica : Serves(replica[r]) => ghost.acked[r] \subseteq ghost.folded[r]

\* Own writes pass through the hold like any other, and it never stops them.
\* A replica that is closed for a re-fold may have to register a table first.
OwnWritesAreNeverHeld ==
    \A r \in Replica :
        LET me == replica[r] IN
        (\E op \in me.tree : op.origin = me.origin /\ ~Applied(me, DotOf(op)))
            => \E op \in me.tree : IF Open(me) THEN Ready(me, op) ELSE Deliverable(me, op)

=============================================================================
