----------------------------- MODULE SyncRound -----------------------------
(***************************************************************************)
(* Anti-entropy. The puller asks, the peer reports its frontier and root,  *)
(* the puller fetches the pages that differ, and merges them:              *)
(*                                                                         *)
(*   idle -> asked -> pulling <-> capped                                   *)
(*                       `-> settling -> idle     (Settle, in Rebootstrap) *)
(*                                                                         *)
(* Both sides write, fold and truncate between any two of these steps.     *)
(* Messages carry no round number: a late report was true once and a page  *)
(* proves itself by its hash, so neither can mislead a later round.        *)
(***************************************************************************)
EXTENDS WatermarkDoor

Round(r, p) == replica[r].peer[p].round

Stage(r, p) == IF p \in Members(replica[r]) THEN Round(r, p).stage ELSE "none"

(***************************************************************************)
(* Taken by the puller r to start a round with p, and so find what it      *)
(* lacks (rule S1). The question carries r's durable frontier, so a round  *)
(* gives each side evidence about the other.                               *)
(***************************************************************************)
Ask(r, p) ==
    LET me == replica[r] IN
    /\ Open(me)
    /\ Stage(r, p) = "idle"
    /\ Become(r, [me EXCEPT !.peer[p].round.stage = "asked"])
    /\ Send({[type |-> "ask", from |-> r, to |-> p,
              frontier |-> Reported(me), applied |-> me.frontier]})
    /\ UNCHANGED <<disk, ghost>>

(***************************************************************************)
(* Taken by the source r when it is asked (rule S2). It reports its        *)
(* durable frontier and its root, both of one moment. The puller's         *)
(* frontier shows what that lacks, so r may push some of it (`guided`) at  *)
(* once (rule S3). If r's tree is damaged it says so, and never passes it  *)
(* off as empty.                                                           *)
(***************************************************************************)
Answer(r, guided, m) ==
    LET me       == replica[r]
        servable == me.damage = None
        report   == [type |-> "report", from |-> r, to |-> m.from, frontier |-> Reported(me),
                     servable |-> servable, root |-> IF servable THEN me.tree ELSE {}]
    IN
    /\ Arrives(m, "ask", r)
    /\ Open(me)
    /\ guided \subseteq me.tree
    /\ \A op \in guided : ~Covers(m.applied, DotOf(op))
    /\ Become(r, Witness(me, m.from, m.frontier))
    /\ UNCHANGED <<disk, ghost>>
    /\ Reply(m, {report} \cup Pushes(r, {m.from}, guided))

\* Adds to a round the pages at and below `roots` that differ from the local tree.
Explore(me, round, roots) ==
    LET found == UNION {Differing(page, me.tree, me.pages) : page \in roots} IN
    [round EXCEPT !.want = @ \cup (found \ me.pages), !.got = @ \cup (found \cap me.pages)]

(***************************************************************************)
(* Taken by the puller r when the source's report arrives (rule S4). It    *)
(* pins the reported root and starts to pull it, unless it has that tree   *)
(* already.                                                                *)
(***************************************************************************)
ReceiveReport(r, m) ==
    LET me    == replica[r]
        round == Explore(me, [NoRound EXCEPT !.frontier = m.frontier, !.root = m.root], {m.root})
        equal == round.want \cup round.got = {}
    IN
    /\ Arrives(m, "report", r) /\ m.servable
    /\ Stage(r, m.from) = "asked"
    /\ Become(r, [Witness(me, m.from, m.frontier) EXCEPT
          !.peer[m.from].round    = [round EXCEPT !.stage = IF equal THEN "settling" ELSE "pulling"],
          !.peer[m.from].pin      = IF equal THEN {} ELSE m.root,
          !.peer[m.from].refusals = 0])
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

(***************************************************************************)
(* Taken by the puller r to ask p for pages that differ from its own tree  *)
(* (rule S5). This also resumes a capped round where it stopped.           *)
(***************************************************************************)
RequestPages(r, p, pages) ==
    /\ Stage(r, p) \in {"pulling", "capped"}
    /\ pages # {} /\ pages \subseteq Round(r, p).want
    /\ Become(r, [replica[r] EXCEPT !.peer[p].round.stage = "pulling"])
    /\ Send({[type |-> "request", from |-> r, to |-> p, pages |-> pages]})
    /\ UNCHANGED <<disk, ghost>>

(***************************************************************************)
(* Taken by the source r to answer a request for pages (rule S5). It may   *)
(* still store pages of its earlier trees, and serves those too.           *)
(***************************************************************************)
ServePages(r, pages, m) ==
    /\ Arrives(m, "request", r)
    /\ pages # {} /\ pages \subseteq m.pages
    /\ UNCHANGED <<replica, disk, ghost>>
    /\ Reply(m, {[type |-> "pages", from |-> r, to |-> m.from, pages |-> pages]})

(***************************************************************************)
(* Taken by the source r when it has swept a requested page, so that the   *)
(* puller does not wait for it (rule S6). `gone` names dots that only r's  *)
(* snapshot can supply now.                                                *)
(***************************************************************************)
MissPages(r, gone, m) ==
    LET me == replica[r] IN
    /\ Arrives(m, "request", r)
    /\ \E page \in m.pages : ~IsSubtree(page, me.tree)
    /\ \A dot \in gone : Applied(me, dot) /\ ~InTree(me, dot)
    /\ UNCHANGED <<replica, disk, ghost>>
    /\ Reply(m, {[type |-> "miss", from |-> r, to |-> m.from, gone |-> gone]})

(***************************************************************************)
(* Taken by the puller r when pages arrive (rule S5). It stores those that *)
(* it wants, and goes on to want their children that differ from its own   *)
(* tree.                                                                   *)
(***************************************************************************)
ReceivePages(r, m) ==
    LET round  == Round(r, m.from)
        wanted == m.pages \cap round.want
        me     == [replica[r] EXCEPT !.pages = @ \cup wanted]
        next   == Explore(me, [round EXCEPT !.want = @ \ wanted, !.got = @ \cup wanted],
                          UNION {Children(page) : page \in wanted})
    IN
    /\ Arrives(m, "pages", r)
    /\ Stage(r, m.from) = "pulling"
    /\ wanted # {}
    /\ Become(r, [me EXCEPT !.peer[m.from].round = next])
    /\ UNCHANGED <<disk, ghost>>
    /\ Take(m)

(***************************************************************************)
(* Taken by the puller r when a round has used its budget of pages or      *)
(* time, so that other rounds get their turn (rule S7). The round keeps    *)
(* its pin and its progress.                                               *)
(***************************************************************************)
CapRound(r, p) ==
    /\ Stage(r, p) = "pulling" /\ Round(r, p).want # {}
    /\ Become(r, IF On("capped-round")
                 THEN [replica[r] EXCEPT !.peer[p].round.stage = "capped"]
                 ELSE [replica[r] EXCEPT !.peer[p].round.want = {}])
    /\ UNCHANGED <<disk, net, ghost>>

\* The operations of p's tree in the pages that the round has fetched.
Pulled(me, p) ==
    LET round == me.peer[p].round
    IN round.root \cap UNION {Stored(page) : page \in round.got \cap me.pages}

(***************************************************************************)
(* Taken by the puller r once it has every differing page, to admit their  *)
(* operations `ops` to its tree (rule S8). It first checks that no page    *)
(* has been swept meanwhile. A large merge comes in parts, and the `last`  *)
(* one leaves nothing out.                                                 *)
(***************************************************************************)
Integrate(r, p, ops, last) ==
    LET me     == replica[r]
        merged == AdmitPulled(me, ops)
    IN
    /\ Stage(r, p) = "pulling" /\ Round(r, p).want = {}
    /\ On("whole-tree") => Round(r, p).got \subseteq me.pages
    /\ ops \subseteq Pulled(me, p)
    /\ last => \A op \in Pulled(me, p) \ ops : Known(me, DotOf(op))
    /\ Become(r, IF ~last THEN merged
                 ELSE [merged EXCEPT !.peer[p].round.stage = "settling",
                                     !.peer[p].round.got = {}, !.peer[p].pin = {}])
    /\ UNCHANGED <<disk, net, ghost>>

(***************************************************************************)
(* Taken by the puller r to end a round with no verdict, because it timed  *)
(* out, lost a page, or is not worth finishing (rule S9).                  *)
(***************************************************************************)
AbandonRound(r, p) ==
    /\ Stage(r, p) \in {"asked", "pulling", "capped"}
    /\ Become(r, [replica[r] EXCEPT !.peer[p].round = NoRound])
    /\ UNCHANGED <<disk, net, ghost>>

(***************************************************************************)
(* Taken by the puller r when a round with p has made no progress for too  *)
(* long, so that the sweep may free the pages that it pulled (rule S10).   *)
(***************************************************************************)
ExpirePin(r, p) ==
    /\ p \in Members(replica[r]) /\ replica[r].peer[p].pin # {}
    /\ Become(r, [replica[r] EXCEPT !.peer[p].pin = {}])
    /\ UNCHANGED <<disk, net, ghost>>

(***************************************************************************)
(* Taken by r to free the pages that neither its tree nor a pin reaches    *)
(* (rule S11). A damaged tree stops it, because the intact pages below a   *)
(* lost one would look like garbage.                                       *)
(***************************************************************************)
Sweep(r) ==
    LET me   == replica[r]
        pins == IF On("pin") THEN {me.peer[p].pin : p \in Members(me)} ELSE {}
    IN
    /\ On("sweep-abort") => me.damage = None
    /\ Become(r, [me EXCEPT !.pages = UNION {Reachable(root, @) : root \in pins}])
    /\ ghost' = [ghost EXCEPT !.stranded[r] = {}]
    /\ UNCHANGED <<disk, net>>

=============================================================================
