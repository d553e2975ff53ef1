------------------------------- MODULE Shard -------------------------------
(***************************************************************************)
(* The state of one shard on every replica, and the words that all the     *)
(* mechanisms share. The actions are in one module per mechanism, and      *)
(* Convergence puts them together.                                         *)
(*                                                                         *)
(* An action chooses nothing itself: a model draws its parameters from     *)
(* small sets, and a trace dictates them. An action of replica r           *)
(* reads replica[r], disk[r] and at most one message, its last parameter.  *)
(***************************************************************************)
EXTENDS Cells, Pages, Sequences

CONSTANTS
    Replica,  \* the names of all replicas, members or not
    Off       \* the guards that are switched off; {} is the protocol

Guards == {
    "prefix-bound", "hold", "context-hold", "table-hold", "door",
    "all-witnesses", "durable-witness", "no-members", "cap",
    "pin", "whole-tree", "sweep-abort", "drain", "two-strikes", "no-adoption",
    "full-claim", "refold", "refold-mark", "serve-exclusion", "source-check",
    "rebuild-cover", "fresh-origin", "merge-install", "cell-check", "repair-wait",
    "durable-write", "shared-log", "durable-truncation", "capped-round", "held-is-no-gap",
    "refusal-snapshot", "checkpoint-exclusion", "spool-exclusion", "source-tables",
    "durable-install", "install-predecessors", "install-clock",
    "boot-mark", "boot-predecessors", "boot-clock", "rebuild-witnesses", "repair-refold", "refold-tables",
    "replace-install"}  \* a switch that guards nothing: with it off, every install merges (rule B13)

ASSUME Off \subseteq Guards

On(guard) == guard \notin Off

VARIABLES
    replica,  \* replica[r] is what r has in memory
    disk,     \* disk[r] is what survives a crash of r
    net,      \* the messages in flight
    ghost     \* what really happened; properties read it, actions never do

vars == <<replica, disk, net, ghost>>

----------------------------------------------------------------------------
\* A field that may be absent is a set of at most one value.
None == {}

The(option) == CHOOSE x \in option : TRUE

NoRound == [
    stage    |-> "idle",         \* or "asked", "pulling", "capped", "settling"
    frontier |-> EmptyFrontier,  \* what the peer reported
    root     |-> {},             \* the peer's tree at that moment
    want     |-> {},             \* differing pages still to come
    got      |-> {}]             \* differing pages that have come

NewPeer == [
    witness  |-> EmptyFrontier,  \* the durable frontier that it last reported
    round    |-> NoRound,
    pin      |-> {},             \* the root whose pulled pages the sweep spares
    strikes  |-> 0,              \* complete rounds in a row that left a gap
    refusals |-> 0]              \* its reports in a row of a damaged tree

\* A replica with no data. `setup` is its configuration and stored membership.
Blank(setup) == [
    tables     |-> setup.tables,      \* the tables that are registered
    standalone |-> setup.standalone,  \* clustering is off
    retains    |-> setup.retains,     \* retention is on
    peer       |-> [p \in setup.members |-> NewPeer],
    origin     |-> 0,                 \* its actor id, drawn by the first write after a start
    seq        |-> 0,                 \* of that origin's last write
    clock      |-> 0,                 \* the highest timestamp seen
    news       |-> {},                \* the origins of the causal heads of what is folded
    queue      |-> <<>>,              \* log batches issued and not yet persisted
    tree       |-> {},                \* the history that is retained
    frontier   |-> EmptyFrontier,     \* the version vector of what is applied
    pending    |-> {},                \* dots applied above a hole
    cells      |-> {},                \* the state of the CRDTs
    durable    |-> EmptyFrontier,     \* the frontier of the last checkpoint
    saving     |-> FALSE,             \* a checkpoint is being written
    watermark  |-> LowestKey,         \* the highest key ever truncated
    pages      |-> {},                \* pages pulled from peers
    owed       |-> {},                \* the peers whose snapshot is needed
    serving    |-> None,              \* the head of the snapshot being spooled
    mark       |-> None,              \* while closed: what a checkpoint must cover to open
    damage     |-> None,              \* if the tree has lost pages: the frontier when that was found
    lost       |-> None]              \* the cells are lost: the frontier that they had

NoSetup == [members |-> {}, tables |-> {}, standalone |-> FALSE, retains |-> FALSE]

Members(me) == DOMAIN me.peer

\* What a checkpoint keeps. A member that has confirmed nothing needs no record.
Image(me) == [
    tree      |-> me.tree,
    frontier  |-> me.frontier,
    pending   |-> me.pending,
    news      |-> me.news,
    cells     |-> me.cells,
    clock     |-> me.clock,
    watermark |-> me.watermark,
    owed      |-> me.owed,
    damage    |-> me.damage,
    lost      |-> me.lost,
    witnesses |-> {<<p, me.peer[p].witness>> :
                      p \in {q \in Members(me) : me.peer[q].witness # EmptyFrontier}}]

BlankImage == Image(Blank(NoSetup))

\* Every replica is up and empty, with the setup that `setups` gives it.
StartedWith(setups) ==
    /\ replica = [r \in Replica |-> Blank(setups[r])]
    /\ disk = [r \in Replica |-> [saved |-> BlankImage, saving |-> None, log |-> {}]]
    /\ net = {}
    /\ ghost = [
        saw       |-> <<>>,                    \* each write's true causal past
        folded    |-> [r \in Replica |-> {}],  \* what each replica's cells reflect
        undone    |-> [r \in Replica |-> {}],  \* what its last install unapplied
        acked     |-> [r \in Replica |-> {}],  \* the writes that it acknowledged
        stranded  |-> [r \in Replica |-> {}],  \* intact pages below a lost one
        regressed |-> {},                      \* replicas that lost stored data
        boots     |-> 0,
        needless  |-> FALSE,                   \* a healthy cluster has seen an install
        healthy   |-> TRUE]                    \* see HealthyNeedsNoSnapshot

----------------------------------------------------------------------------
\* Applied and Known take a replica or a checkpoint's image of one.
Applied(me, dot) == Covers(me.frontier, dot) \/ dot \in me.pending

InTree(me, dot) == \E op \in me.tree : op.seq = dot[2] /\ op.origin = dot[1]

Known(me, dot) == Applied(me, dot) \/ InTree(me, dot)

\* A replica that is not open serves no reads, writes, frontiers or snapshots.
Open(me) == me.mark = None

\* One that has lost cells takes part in rounds, but serves no client until it is repaired.
Serves(me) == Open(me) /\ me.lost = None

\* r's memory becomes `next`.
Become(r, next) == replica' = [replica EXCEPT ![r] = next]

\* The network reorders, may never deliver, and may deliver again.
Send(messages) == net' = net \cup messages

Arrives(m, type, r) == m \in net /\ m.type = type /\ m.to = r /\ m.from \in Members(replica[r])

\* m is handled, and `messages` are sent. m may stay in the network, as a duplicate.
Reply(m, messages) == net' \in {net \cup messages, (net \ {m}) \cup messages}

Take(m) == Reply(m, {})

----------------------------------------------------------------------------
\* For properties only.
Written == DOMAIN ghost.saw

WrittenWithin(me) == {op \in Written : Applied(me, DotOf(op))}

NoBoot == ghost'.boots = ghost.boots

=============================================================================
