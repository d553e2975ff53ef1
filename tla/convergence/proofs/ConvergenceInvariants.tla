----------------------- MODULE ConvergenceInvariants -----------------------
(***************************************************************************)
(* What the refinement needs to know about the state that the mapping      *)
(* forgets: queues, peers, disks and messages.                             *)
(*                                                                         *)
(* Each part is stated against World, the little that it needs to know of  *)
(* other replicas. World only moves forward, and no part minds that. So a  *)
(* step has to establish only the parts that it changes.                   *)
(***************************************************************************)
EXTENDS Refinement, Histories

World == [saw       |-> ghost.saw,
          healthy   |-> Healthy,
          confirmed |-> [p \in Replica |-> Within(replica[p].durable, ghost.saw)]]

\* Every replica has op in a checkpoint.
Stable(op, w) == \A p \in Replica : op \in w.confirmed[p]

\* While the cluster is healthy, a report of p's durable frontier stays true, however old.
IsEvidence(f, p, w) == w.healthy => IsCut(f, w.saw) /\ (p \in Replica => Within(f, w.saw) \subseteq w.confirmed[p])

\* While the cluster is healthy, `tree` has all of the cut f that anybody could lack.
Supplies(tree, f, w) == w.healthy => IsCut(f, w.saw) /\ \A op \in Within(f, w.saw) \ tree : Stable(op, w)

\* Nobody lacks the dots that a source says it has truncated.
AllStable(dots, w) ==
    w.healthy => \A dot \in dots : dot[2] = 0 \/ \E op \in DOMAIN w.saw : dot = DotOf(op) /\ Stable(op, w)

\* A checkpoint or snapshot is of one moment.
IsCopy(x, w) == HasHeads(x.news, x.frontier, w.saw) /\ x.cells = ValueAt(x.frontier, w.saw)

MessageOK(m, w) ==
    /\ m.type = "push" => m.ops \subseteq DOMAIN w.saw
    /\ m.type \in {"ask", "report"} => IsEvidence(m.frontier, m.from, w)
    /\ m.type = "report" =>
          m.root \subseteq DOMAIN w.saw /\ Supplies(m.root, m.frontier, w) /\ (w.healthy => m.servable)
    /\ m.type = "miss" => AllStable(m.gone, w)
    /\ m.type = "snapshot" => IsCopy(m, w)

RoundOK(round, w) ==
    /\ DOMAIN round = {"stage", "frontier", "root", "want", "got"}
    /\ round.root \subseteq DOMAIN w.saw
    /\ Supplies(round.root, round.frontier, w)

PeerOK(peer, p, w) ==
    /\ DOMAIN peer = {"witness", "round", "pin", "strikes", "refusals"}
    /\ IsEvidence(peer.witness, p, w)
    /\ RoundOK(peer.round, w)

PeersOK(peers, w) == \A p \in DOMAIN peers : p \in Replica /\ PeerOK(peers[p], p, w)

QueueOK(queue, w) == queue \in Seq([ops : SUBSET DOMAIN w.saw, local : BOOLEAN])

\* This much is true of any checkpoint that was ever stored.
ImageOK(image, w) == IsCopy(image, w) /\ image.pending = {} /\ image.tree \subseteq DOMAIN w.saw

\* This much is true of one that a crash can bring back.
CheckpointOK(image, w) ==
    /\ ImageOK(image, w)
    /\ Supplies(image.tree, image.frontier, w)
    /\ w.healthy => image.damage = None /\ \A record \in image.witnesses : IsEvidence(record[2], record[1], w)

DiskOK(d, w) ==
    /\ DOMAIN d = {"saved", "saving", "log"}
    /\ \A image \in {d.saved} \cup d.saving : CheckpointOK(image, w)
    /\ d.log \subseteq DOMAIN w.saw

\* The checkpoint in flight lies between the last one and the frontier f.
Landing(d, f, w) ==
    w.healthy => \A image \in d.saving :
        /\ Within(d.saved.frontier, w.saw) \subseteq Within(image.frontier, w.saw)
        /\ Within(image.frontier, w.saw) \subseteq Within(f, w.saw)

\* Memory knows what is on the disk, and the spool's head is that of the stored cells (rule B6).
Mirrors(durable, saving, serving, d) ==
    /\ durable = d.saved.frontier
    /\ saving <=> d.saving # None
    /\ \A head \in serving : ~saving /\ head.frontier = d.saved.frontier /\ head.news = d.saved.news

Registered(cells, tables) == \A entry \in cells : entry.table \in tables

MemoryFields == {
    "tables", "standalone", "retains", "peer", "origin", "seq", "clock", "news", "queue", "tree", "frontier",
    "pending", "cells", "durable", "saving", "watermark", "pages", "owed", "serving", "mark", "damage", "lost"}

ReplicaOK(me, d, w) ==
    /\ DOMAIN me = MemoryFields
    /\ me.pending = {}
    /\ me.seq = 0 <=> me.origin = 0
    /\ w.healthy => me.damage = None
    /\ Registered(me.cells, me.tables)
    /\ HasHeads(me.news, me.frontier, w.saw)
    /\ QueueOK(me.queue, w) /\ PeersOK(me.peer, w)
    /\ DiskOK(d, w) /\ Landing(d, me.frontier, w) /\ Mirrors(me.durable, me.saving, me.serving, d)

GhostFields == {"saw", "folded", "undone", "acked", "stranded", "regressed", "boots", "needless", "healthy"}

Shape ==
    /\ DOMAIN replica = Replica /\ DOMAIN disk = Replica
    /\ DOMAIN ghost = GhostFields /\ DOMAIN ghost.folded = Replica /\ DOMAIN ghost.undone = Replica
    /\ \A op \in Written : op.origin # 0

HiddenStateOK ==
    /\ Shape
    /\ \A r \in Replica : ReplicaOK(replica[r], disk[r], World)
    /\ \A m \in net : MessageOK(m, World)

BackupsOK(earlier, w) ==
    \A r \in Replica : \A old \in earlier[r] : ImageOK(old.saved, w) /\ old.log \subseteq DOMAIN w.saw

OwesNothing(me, d) == me.owed = {} /\ \A image \in {d.saved} \cup d.saving : image.owed = {}

\* This one is inductive only given CompleteRoundsDeliver.
NothingOwed == ghost.healthy => ~ghost.needless /\ \A r \in Replica : OwesNothing(replica[r], disk[r])

=============================================================================
