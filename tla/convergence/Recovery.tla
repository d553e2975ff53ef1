------------------------------ MODULE Recovery ------------------------------
(***************************************************************************)
(* Crashes, failed writes, and disks that come back damaged or with less.  *)
(*                                                                         *)
(* A replica has one answer to every storage fault: start again from what  *)
(* is on disk. A replica that is down takes no steps, so a crash needs no  *)
(* action of its own. Each action below is a start, and its parameters say *)
(* what the replica found: its setup, a checkpoint, and the operations in  *)
(* the log that the checkpoint does not hold.                              *)
(***************************************************************************)
EXTENDS Rebootstrap

(***************************************************************************)
(* The log is replayed into the tree, and Fold and Resume do the rest. The *)
(* old origin is abandoned: the replica cannot tell whether its disk       *)
(* remembers every dot that the origin gave out.                           *)
(***************************************************************************)
Booted(r, setup, saved, log) ==
    LET tree   == saved.tree \cup log
        origin == IF On("fresh-origin") THEN 0 ELSE replica[r].origin
        WitnessOf(p) == LET records == {w \in saved.witnesses : w[1] = p}
                        IN IF records = {} THEN EmptyFrontier ELSE The(records)[2]
    IN [Blank(setup) EXCEPT
        !.peer      = [p \in setup.members |-> [NewPeer EXCEPT !.witness = WitnessOf(p)]],
        !.origin    = origin,
        !.seq       = Largest({Bound(saved.frontier, origin)}
                                  \cup {op.seq : op \in {own \in tree : own.origin = origin}}),
        !.clock     = Largest({IF On("boot-clock") THEN saved.clock ELSE 0} \cup {op.hlc : op \in log}),
        !.news      = IF On("boot-predecessors") THEN saved.news ELSE {},
        !.tree      = tree,
        !.frontier  = saved.frontier,
        !.pending   = saved.pending,
        !.cells     = saved.cells,
        !.durable   = saved.frontier,
        !.watermark = saved.watermark,
        !.owed      = saved.owed \cap setup.members,
        !.damage    = saved.damage,
        !.lost      = saved.lost,
        !.mark      = {EmptyFrontier}]

\* However r starts, it registers every table that has cells in its checkpoint (rule P6).
Boot(r, setup, saved, log) ==
    /\ \A entry \in saved.cells : entry.table \in setup.tables
    /\ Become(r, Booted(r, setup, saved, log))
    /\ disk' = [disk EXCEPT ![r] = [saved |-> saved, saving |-> None, log |-> log]]
    /\ UNCHANGED net

NoteBoot(r, saved) ==
    [ghost EXCEPT !.folded[r] = WrittenWithin(saved), !.undone[r] = {}, !.boots = @ + 1]

NoteLoss(r, saved, stranded) ==
    [NoteBoot(r, saved) EXCEPT
        !.acked[r] = {}, !.stranded[r] = stranded, !.regressed = @ \cup {r}, !.healthy = FALSE]

\* The checkpoint in flight may have landed, and so may any prefix of the queue.
Checkpoints(r) == {disk[r].saved} \cup disk[r].saving

Logs(r, saved) ==
    {Unsaved(disk[r].log \cup OpsIn(replica[r].queue, n), saved) : n \in 0..Len(replica[r].queue)}

(***************************************************************************)
(* Taken by r to start again after a crash, a failed write or a clean      *)
(* stop, from a disk that has kept all that was durable (rules R2 and R3). *)
(***************************************************************************)
Recover(r, setup, saved, log) ==
    /\ saved \in Checkpoints(r)
    /\ log \in Logs(r, saved)
    /\ Boot(r, setup, saved, log)
    /\ ghost' = NoteBoot(r, saved)

\* Taken by r to start with nothing: for the first time, in memory, or on a new disk (rule R4).
Wipe(r, setup) ==
    /\ Boot(r, setup, BlankImage, {})
    /\ ghost' = IF disk[r].saved = BlankImage /\ disk[r].log = {}
                THEN NoteBoot(r, BlankImage) ELSE NoteLoss(r, BlankImage, {})

(***************************************************************************)
(* Taken by r to start from a backup, or without the tail of its log       *)
(* (rule R4). Models pick an earlier disk; in a trace, the invariants      *)
(* vouch for what was found.                                               *)
(***************************************************************************)
Restore(r, setup, saved, log) ==
    /\ log = Unsaved(log, saved)
    /\ Boot(r, setup, saved, log)
    /\ ghost' = NoteLoss(r, saved, {})

\* The highest frontier that a checkpoint knows its replica to have had.
Reached(image) == IF image.lost = None THEN image.frontier ELSE Highest(image.frontier, The(image.lost))

(***************************************************************************)
(* Taken by r when it starts and finds pages of its tree missing           *)
(* (rule R5). It notes the damage, and works on with the operations that   *)
(* it can still reach. Its cells are not affected.                         *)
(***************************************************************************)
LosePages(r, setup, saved, log) ==
    \E whole \in Checkpoints(r) :
        LET lost == whole.tree \ saved.tree IN
        /\ saved.tree \subseteq whole.tree
        /\ saved = [whole EXCEPT !.tree = saved.tree, !.damage = {Reached(whole)}]
        /\ log = Unsaved(log, saved)
        /\ Boot(r, setup, saved, log)
        /\ ghost' = NoteLoss(r, saved, IF lost = {} THEN ghost.stranded[r] ELSE Children(lost))

(***************************************************************************)
(* Taken by r to offer its damaged tree to pullers again, once every       *)
(* member holds all that the lost pages could have held (rule R6). It      *)
(* truncates through `point` as it does so.                                *)
(***************************************************************************)
Rebuild(r, point) ==
    LET me == replica[r] IN
    /\ Open(me) /\ me.damage # None
    /\ HasWitnesses(me)
    /\ point = LowestKey \/ \E op \in Through(me, point) : KeyOf(op) = point
    /\ On("rebuild-cover") => \A p \in Members(me) : CoversAll(me.peer[p].witness, The(me.damage))
    /\ Truncatable(me, IF On("rebuild-witnesses") THEN Members(me) ELSE {}, point)
    /\ Become(r, [Truncate(me, point) EXCEPT !.damage = None])
    /\ ghost' = [ghost EXCEPT !.stranded[r] = {}]
    /\ UNCHANGED <<disk, net>>

(***************************************************************************)
(* A checkpoint without its cells. None may stay, since a join would read  *)
(* a missing entry as a removal. The frontier goes with them, and is noted *)
(* as lost.                                                                *)
(***************************************************************************)
Discarded(image) ==
    [image EXCEPT !.cells = {}, !.frontier = EmptyFrontier, !.pending = {}, !.news = {},
                  !.lost = {Reached(image)}]

(***************************************************************************)
(* Taken by r when it starts and finds that its cells do not match their   *)
(* digest, and perhaps that pages are missing too (rule R7). It discards   *)
(* the cells, and keeps its tree and its log, which hold whatever a member *)
(* may lack. Rounds and an install then bring the rest back, as after a    *)
(* wipe.                                                                   *)
(***************************************************************************)
LoseCells(r, setup, saved, log) ==
    \E whole \in Checkpoints(r) :
        LET found   == IF On("cell-check") THEN Discarded(whole) ELSE [whole EXCEPT !.cells = saved.cells]
            missing == whole.tree \ saved.tree
            noted   == NoteLoss(r, saved, IF missing = {} THEN ghost.stranded[r] ELSE Children(missing))
        IN
        /\ saved.tree \subseteq whole.tree
        /\ saved \in {found, [found EXCEPT !.tree = saved.tree, !.damage = {Reached(whole)}]}
        /\ Unsaved(disk[r].log, whole) \subseteq log
        /\ log = Unsaved(log, saved)
        /\ Boot(r, setup, saved, log)
        \* If no page is missing, r must still recover every write that it
        \* acknowledged.
        /\ ghost' = IF missing = {} THEN [noted EXCEPT !.acked = ghost.acked] ELSE noted

(***************************************************************************)
(* Taken by r to serve clients again after it lost its cells, once it has  *)
(* applied all that they held, and its own later writes (rule R8).         *)
(***************************************************************************)
Repaired(r) ==
    LET me == replica[r] IN
    /\ Open(me) /\ me.lost # None
    /\ On("repair-wait") => CoversAll(me.frontier, The(me.lost))
    /\ On("repair-refold") => Refolded(me)
    /\ Become(r, [me EXCEPT !.lost = None])
    /\ UNCHANGED <<disk, net, ghost>>

----------------------------------------------------------------------------
\* No two operations that left a replica's queue share a dot.
DotsAreUnique ==
    LET ops == UNION {ghost.folded[r] \cup replica[r].tree : r \in Replica}
    IN \A a, b \in ops : a.seq = b.seq /\ a.origin = b.origin => a = b

\* Until the rebuild, a replica destroys nothing that the fault left intact.
DamageNeverSpreads ==
    [][NoBoot => \A r \in Replica :
          replica'[r].damage # None => ghost'.stranded[r] = ghost.stranded[r]]_vars

\* A tree counts as whole again only when no member can lack what its lost pages held.
RebuildsHideNothing ==
    [][NoBoot => \A r \in Replica : \A reached \in replica[r].damage \ replica'[r].damage :
          \A p \in Members(replica[r]) \ ghost.regressed : \A op \in Written :
              Covers(reached, DotOf(op)) => SurvivesCrash(p, op)]_vars

=============================================================================
