------------------------------ MODULE MCMoves ------------------------------
(***************************************************************************)
(* The actions of Convergence, with their parameters drawn from small      *)
(* sets, mostly as the implementation draws them.                          *)
(*                                                                         *)
(* A move <<name, r, peers>> lets replica r take one action, towards or    *)
(* from one of `peers`. It has its action's name, unless it is a second    *)
(* way to choose the parameters. A move only adds conditions to its        *)
(* action, so whatever a model does is a behaviour of Convergence!Spec.    *)
(***************************************************************************)
EXTENDS MCSteps

CONSTANT MaxRounds  \* sync rounds in flight at once, in the whole cluster

Table == "t"

\* A key's level in the Merkle tree, chosen so that two operations already make
\* two pages, and three make a root with two children.
LevelOf(hlc) == <<2, 0, 1, 0>>[(hlc % 4) + 1]

Add(element) == [touches |-> {element}, puts |-> {<<element, 1>>}]

RemoveAll(elements) == [touches |-> elements, puts |-> {}]

Remove(element) == RemoveAll({element})

LastPerOrigin(dots) == {dot \in dots : \A other \in dots : other[1] = dot[1] => other[2] <= dot[2]}

\* The least context that Write allows, which is the one that the Go code gives.
ContextOf(me, edit) ==
    LastPerOrigin({DotOf(entry) : entry \in {e \in me.cells : e.origin # me.origin /\ e.element \in edit.touches}})

\* Origins are numbered in the order of their first writes, so a minted origin is new.
NewOrigin == 1 + Largest({0} \cup {op.origin : op \in Written})

\* All writes go to one cell, unless the edit names another table.
NewOperation(me, edit) ==
    [hlc     |-> me.clock + 1,
     origin  |-> IF me.origin # 0 THEN me.origin ELSE NewOrigin,
     seq     |-> me.seq + 1,
     level   |-> LevelOf(me.clock + 1),
     table   |-> IF "table" \in DOMAIN edit THEN edit.table ELSE Table,
     key     |-> 1, touches |-> edit.touches, puts |-> edit.puts,
     context |-> ContextOf(me, edit), after |-> Predecessors(me)]

KeysIn(tree) == {KeyOf(op) : op \in tree}

\* The first part of a merge in parts: the page that stores the oldest operation.
FirstParts(me, p) ==
    LET ops == Pulled(me, p) IN
    {part \in {Stored(page) : page \in me.peer[p].round.got \cap me.pages} \ {ops} :
        \E op \in part : \A other \in ops : AtOrBelow(KeyOf(op), KeyOf(other)) /\ ~Known(me, DotOf(other))}

RECURSIVE PagesOf(_)
PagesOf(tree) == IF tree = {} THEN {} ELSE {tree} \cup UNION {PagesOf(c) : c \in Children(tree)}

\* What a start makes of the checkpoint `whole` if it finds one page missing, or the cells and perhaps a page.
Remains(whole, cellsAreLost) ==
    LET image == IF cellsAreLost THEN Discarded(whole) ELSE whole IN
    {[image EXCEPT !.tree = @ \ page, !.damage = {Reached(whole)}] : page \in PagesOf(whole.tree)}
        \cup IF cellsAreLost THEN {image} ELSE {}

\* What only a snapshot can supply, and p has not confirmed.
Gone(me, p) == LastPerOrigin({dot \in Beyond(me.frontier, me.peer[p].witness) : ~InTree(me, dot)})

InFlight(type, from, to) == \E m \in net : m.type = type /\ m.from = from /\ m.to = to

\* The tables of r's operations, and of the snapshots that have reached it.
TablesMet(r) ==
    {op.table : op \in replica[r].tree}
        \cup UNION {m.tables : m \in {s \in net : s.type = "snapshot" /\ s.to = r}}

RoundsInFlight ==
    Cardinality({pair \in Replica \X Replica : Stage(pair[1], pair[2]) \notin {"idle", "none"}})

\* A request is repeated only once its answer can no longer be used.
MayRequestPages(r, p) ==
    \/ Stage(r, p) = "capped"
    \/ /\ Stage(r, p) = "pulling"
       /\ ~InFlight("request", r, p) /\ ~InFlight("miss", p, r)
       /\ \A m \in net : m.type = "pages" /\ m.from = p /\ m.to = r => m.pages \cap Round(r, p).want = {}

MayRequestSnapshot(r, p) ==
    /\ ~InFlight("fetch", r, p) /\ ~InFlight("snapshot", p, r)
    /\ \A head \in replica[p].serving : head.to # r

----------------------------------------------------------------------------
LocalMove(name, r) ==
    LET me == replica[r] IN
    CASE name = "Persist"        -> me.queue # <<>> /\ Persist(r, Len(me.queue))
      [] name = "Fold"           -> \E op \in me.tree : Fold(r, op)
      [] name = "Checkpoint"     -> me.frontier # me.durable /\ Checkpoint(r)
      [] name = "CheckpointDone" -> CheckpointDone(r)
      [] name = "Resume"         -> Resume(r)
      [] name = "Repaired"       -> Repaired(r)
      [] name = "SendSnapshot"   -> SendSnapshot(r)
      [] name = "Sweep"          -> /\ me.pages \cup ghost.stranded[r] # {}
                                    /\ Sweep(r)
                                    /\ replica' # replica \/ ghost' # ghost
      [] name = "PersistOne"     -> Persist(r, 1)
      [] name = "CheckpointRest" -> Image(me) # disk[r].saved /\ Checkpoint(r)
      [] name = "RegisterTable"  -> RegisterTable(r, Table)
      [] name = "MeetTable"      -> \E table \in TablesMet(r) : RegisterTable(r, table)
      [] name = "Compact"        -> \E point \in KeysIn(me.tree), silent \in SUBSET Members(me) :
                                        Compact(r, point, silent)
      [] name = "Retain"         -> \E point \in KeysIn(me.tree) : Retain(r, point)
      [] name = "Rebuild"        -> \E point \in KeysIn(me.tree) \cup {LowestKey} : Rebuild(r, point)
      [] name = "Recover"        -> \E saved \in Checkpoints(r) : \E log \in Logs(r, saved) :
                                        Recover(r, SetupOf(me), saved, log)
      [] name = "Wipe"           -> Wipe(r, SetupOf(me))
      [] name = "LosePages"      -> \E saved \in Remains(disk[r].saved, FALSE) :
                                        LosePages(r, SetupOf(me), saved, disk[r].log)
      [] name = "LoseCells"      -> LET whole == disk[r].saved
                                        saved == IF On("cell-check") THEN Discarded(whole)
                                                 ELSE [whole EXCEPT !.cells = {}]
                                    IN /\ whole.cells # {}
                                       /\ LoseCells(r, SetupOf(me), saved, Unsaved(disk[r].log, saved))

PeerMove(name, r, p) ==
    LET me == replica[r] IN
    CASE name = "RequestPages"    -> MayRequestPages(r, p) /\ RequestPages(r, p, Round(r, p).want)
      [] name = "Integrate"       -> Stage(r, p) = "pulling" /\ Integrate(r, p, Pulled(me, p), TRUE)
      [] name = "Settle"          -> Settle(r, p)
      [] name = "Ask"             -> RoundsInFlight < MaxRounds /\ Ask(r, p)
      [] name = "Push"            -> /\ \A m \in net : m.type # "push"
                                     /\ \E op \in me.tree \ replica[p].tree : Push(r, {p}, {op})
      [] name = "RequestSnapshot" -> MayRequestSnapshot(r, p) /\ RequestSnapshot(r, p)
      [] name = "RequestOnePage"  -> /\ MayRequestPages(r, p)
                                     /\ \E page \in Round(r, p).want : RequestPages(r, p, {page})
      [] name = "IntegratePart"   -> /\ Stage(r, p) = "pulling"
                                     /\ \E ops \in FirstParts(me, p) : Integrate(r, p, ops, FALSE)
      [] name = "CapRound"        -> CapRound(r, p)
      [] name = "AbandonRound"    -> AbandonRound(r, p)
      [] name = "AbandonSwept"    -> /\ Stage(r, p) = "pulling" /\ ~(Round(r, p).got \subseteq me.pages)
                                     /\ AbandonRound(r, p)
      [] name = "ExpirePin"       -> ExpirePin(r, p)
      [] name = "ExpireStrikes"   -> ExpireStrikes(r, p)
      [] name = "Join"            -> Join(r, p)
      [] name = "Leave"           -> Leave(r, p)

Receipt(name, r, m) ==
    LET me == replica[r] IN
    CASE name = "ReceivePush"    -> ReceivePush(r, m)
      [] name = "Answer"         -> Answer(r, {}, m)
      [] name = "ReceiveReport"  -> ReceiveReport(r, m)
      [] name = "ReceiveRefusal" -> ReceiveRefusal(r, m)
      [] name = "MissPages"      -> Arrives(m, "request", r) /\ MissPages(r, Gone(me, m.from), m)
      [] name = "ServePages"     -> m.type = "request" /\ ServePages(r, m.pages, m)
      [] name = "ReceivePages"   -> ReceivePages(r, m)
      [] name = "ReceiveMiss"    -> ReceiveMiss(r, m)
      [] name = "BeginSnapshot"  -> BeginSnapshot(r, m)
      [] name = "Install"        -> Install(r, m)
      [] name = "MergeInstall"   -> MergeInstall(r, m)
      [] name = "RefuseInstall"  -> RefuseInstall(r, m)
      [] name = "GuidedAnswer"   -> /\ m.type = "ask"
                                    /\ Answer(r, {op \in me.tree : ~Covers(m.applied, DotOf(op))}, m)

Receipts == {
    "ReceivePush", "Answer", "GuidedAnswer", "ReceiveReport", "ReceiveRefusal", "MissPages", "ServePages",
    "ReceivePages", "ReceiveMiss", "BeginSnapshot", "Install", "MergeInstall", "RefuseInstall"}

PeerMoves == {
    "Push", "Ask", "RequestPages", "RequestOnePage", "CapRound", "Integrate", "IntegratePart", "Settle",
    "AbandonRound", "AbandonSwept", "ExpirePin", "ExpireStrikes", "RequestSnapshot", "Join", "Leave"}

\* A message leaves the network when it is received, unless it is to come `again`.
Make(move, again) ==
    LET name == move[1]
        r    == move[2]
    IN IF name \in Receipts
       THEN \E m \in net : /\ m.to = r /\ m.from \in move[3]
                           /\ Receipt(name, r, m)
                           /\ (m \in net') = again
       ELSE IF name \in PeerMoves THEN \E p \in move[3] : PeerMove(name, r, p)
       ELSE LocalMove(name, r)

=============================================================================
