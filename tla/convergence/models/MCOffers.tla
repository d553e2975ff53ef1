------------------------------ MODULE MCOffers ------------------------------
(***************************************************************************)
(* The parameters that MCFree offers to each action.                       *)
(*                                                                         *)
(* If Wide is true, they include choices that the Go replica never makes,  *)
(* and wrong ones that the action has to refuse. So a condition that is    *)
(* missing from an action shows, because nothing here makes up for it.     *)
(***************************************************************************)
EXTENDS MCMoves

CONSTANT Wide

Widened(usual, others) == IF Wide THEN usual \cup others ELSE usual

Singletons(set) == {{x} : x \in set}

AllButOne(set) == {set \ {x} : x \in set}

DotsOf(frontier) == {<<origin, frontier[origin]>> : origin \in DOMAIN frontier}

----------------------------------------------------------------------------
LateTable == "u"

Tables == {Table, LateTable}

\* Most writes go to one cell, so that they conflict.
MainCell == <<Table, 1>>

OtherCells == {<<Table, 2>>, <<LateTable, 1>>}

Edits == {Add(1), Add(2), Remove(1), Remove(2), [touches |-> {1, 2}, puts |-> {<<2, 1>>}]}

\* A timestamp counts milliseconds in hundreds, and events within one in units.
Millisecond == 100

\* A writer's wall clock is behind its last timestamp, or one or two milliseconds ahead.
Timestamps(me) == {me.clock + 1} \cup {((me.clock \div Millisecond) + skew) * Millisecond : skew \in 1..2}

Levels == 0..2

\* The operation that the Go replica would write.
Usual(me, cell, edit, hlc, level) ==
    LET entries == {entry \in me.cells : entry.table = cell[1] /\ entry.key = cell[2]} IN
    [NewOperation([me EXCEPT !.cells = entries], edit) EXCEPT
        !.table = cell[1], !.key = cell[2], !.hlc = hlc, !.level = level]

\* In place of `dots`: too few, all that are applied, or one more, which may not be.
OtherDots(me, op, dots) ==
    {{}, DotsOf(me.frontier)} \cup AllButOne(dots)
        \cup {dots \cup {DotOf(other)} : other \in Written \cup {op}}

\* Operations that differ from op in one respect. Some are as good, and the rest are wrong.
Variants(me, op) ==
    {[op EXCEPT !.after = dots] : dots \in OtherDots(me, op, op.after)}
        \cup {[op EXCEPT !.context = dots] : dots \in OtherDots(me, op, op.context)}
        \cup {[op EXCEPT !.hlc = hlc] : hlc \in {1, me.clock}}
        \cup {[op EXCEPT !.seq = seq] : seq \in {1, me.seq, me.seq + 2} \ {0}}
        \cup {[op EXCEPT !.origin = NewOrigin], [op EXCEPT !.touches = {}]}

----------------------------------------------------------------------------
\* Overridden to offer every message to every replica, which is slow.
Recipients(m) == {m.to}

Everyone(m) == Replica

Peers(r) == Widened(Replica \ {r}, {r})

Foldable(me) == Widened(me.tree, Written)

BatchCounts(me) == Widened(1..Len(me.queue), {0})

Points(me) == Widened(KeysIn(me.tree), {KeyOf(op) : op \in Written} \cup {<<me.clock + 1, 1>>})

Silent(me) == Widened({{}}, Singletons(Members(me)) \cup {Members(me)})

Audiences(r) == Widened(Singletons(Members(replica[r])) \cup {Members(replica[r])}, Singletons(Replica) \cup {{}})

Parcels(me) == Widened(Singletons(me.tree) \cup {me.tree}, Singletons(Written))

Guidance(me, m) ==
    LET lacked == {op \in me.tree : ~Covers(m.applied, DotOf(op))}
    IN Widened(Singletons(lacked) \cup {lacked}, Singletons(Written))

\* All of `pages` or one of them, or else none, or one of `others`.
Selections(pages, others) == Widened({pages} \cup Singletons(pages), Singletons(others) \cup {{}})

GoneDots(me, p) == Widened({Gone(me, p)}, {{}} \cup Singletons({DotOf(op) : op \in Written}))

StoredIn(pages) == UNION {Stored(page) : page \in pages}

Oldest(pages) ==
    {page \in pages : \E op \in Stored(page) : \A other \in StoredIn(pages) : AtOrBelow(KeyOf(op), KeyOf(other))}

OddParts(me, p) == {Pulled(me, p), {}, Written} \cup Singletons(Written) \cup AllButOne(Pulled(me, p))

\* The Go replica drops a snapshot for a member that has left, where the specification leaves it in flight.
Sendable(me) == Wide \/ \A head \in me.serving : head.to \in Members(me)

----------------------------------------------------------------------------
\* A replica may start with another configuration, or with an old list of members.
Setups(r) ==
    LET setup == SetupOf(replica[r]) IN
    {setup, [setup EXCEPT !.retains = ~@], [setup EXCEPT !.standalone = ~@],
     [setup EXCEPT !.tables = {Table}], [setup EXCEPT !.members = Replica \ {r}]}
        \cup {[setup EXCEPT !.members = members] : members \in AllButOne(setup.members)}

\* The Go replica also registers the tables that its disk names, so it is given them all.
Recalled(setup) == IF Wide THEN setup ELSE [setup EXCEPT !.tables = Tables]

\* The checkpoint on r's disk, and the one on its way there.
Images(r) == {disk[r].saved} \cup disk[r].saving

\* r's log, with any part of its queue.
WholeLogs(r) == {disk[r].log \cup OpsIn(replica[r].queue, n) : n \in 0..Len(replica[r].queue)}

ShorterLogs(log) == AllButOne(log) \cup {{}}

FoundLogs(r, saved) ==
    Widened({Unsaved(log, saved) : log \in WholeLogs(r)}, WholeLogs(r) \cup ShorterLogs(disk[r].log))

\* `image` without one page of whole's tree, and all below it.
WithoutPage(image, whole) ==
    LET cut == {[image EXCEPT !.tree = @ \ page] : page \in PagesOf(whole.tree)}
    IN Widened({[each EXCEPT !.damage = {Reached(whole)}] : each \in cut},
               cut \cup {[image EXCEPT !.damage = {Reached(whole)}]})

\* The Go replica cannot notice the loss of no cells.
WithoutCells(whole) ==
    Widened(IF whole.cells = {} THEN {} ELSE {Discarded(whole)}, {Discarded(whole), [whole EXCEPT !.cells = {}]})

=============================================================================
