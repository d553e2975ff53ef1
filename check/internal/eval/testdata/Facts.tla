-------------------------------- MODULE Facts --------------------------------
(* Constant formulas that are all true, for this evaluator and for TLC.       *)
EXTENDS Integers, Sequences, FiniteSets, TLC, Bags

ASSUME Arithmetic ==
    /\ <<7 \div 2, (-7) \div 2, (-7) % 2, 2 ^ 30, (-3) ^ 3, 1 - 2 - 3>> = <<3, -4, 1, 1073741824, -27, -4>>
    /\ 1 < 2 /\ 2 <= 2 /\ 3 > 2 /\ 2 >= 2 /\ ~(2 < 2) /\ ~(2 > 2) /\ ~(3 <= 2) /\ ~(2 >= 3)

ASSUME Sets ==
    /\ {1, 2} \cup {3} = 1..3 /\ (1..5) \ (2..4) = {1, 5} /\ {1, 2} \cap {2, 3} = {2} /\ 3..1 = {}
    /\ SUBSET {1, 2} = {{}, {1}, {2}, {1, 2}} /\ UNION {{1}, {1, 2}, {}} = {1, 2}
    /\ {x + y : x \in {1, 2}, y \in {10, 20}} = {11, 12, 21, 22}
    /\ {<<x, y>> \in (1..2) \X (1..2) : x < y} = {<<1, 2>>}
    /\ Cardinality([1..3 -> BOOLEAN]) = 8 /\ [{} -> {}] = {<<>>} /\ [{1} -> {}] = {}
    /\ [a : {1, 2}, b : {"x"}] = {[a |-> 1, b |-> "x"], [b |-> "x", a |-> 2]}
    /\ Cardinality(Permutations(1..4)) = 24 /\ IsFiniteSet({1})
    /\ {-1, 1} \cap Nat = {1} /\ {-1, 1} \ Nat = {-1}

Message == [kind : {"ask"}, ops : SUBSET Nat] \cup [kind : {"log"}, items : Seq(Int \X STRING)]
Within(x, S) == x \in S

ASSUME MembershipWithoutListing ==
    /\ [kind |-> "ask", ops |-> {1, 5}] \in Message
    /\ [kind |-> "ask", ops |-> {-1}] \notin Message
    /\ [kind |-> "ask"] \notin Message
    /\ {[kind |-> "log", items |-> << <<-1, "a">> >>]} \subseteq Message
    /\ Within(<<1, 2>>, [1..2 -> Nat \ {0}]) /\ ~Within(<<1, 0>>, [1..2 -> Nat \ {0}]) /\ <<1>> \notin [1..2 -> Nat]
    /\ <<5>> \in UNION {[d -> Nat] : d \in SUBSET (1..3)} /\ <<-5>> \notin UNION {[d -> Nat] : d \in SUBSET (1..3)}
    /\ <<5, 5>> \notin UNION {[d -> Nat] : d \in SUBSET {1, 3}}
    /\ 4 \in {n \in Nat : n % 2 = 0} /\ 5 \notin {n \in Nat : n % 2 = 0}
    /\ <<1, 2>> \in UNION {[1..n -> 0..999] : n \in 0..2} /\ <<1, 2, 3>> \notin UNION {[1..n -> 0..999] : n \in 0..2}

ASSUME Functions ==
    LET f == [a |-> [b |-> 1, c |-> 2], d |-> 3] IN
    /\ [f EXCEPT !.a.b = @ + 10, !.d = @ + 1, !.a.b = @ * 2] = [a |-> [b |-> 22, c |-> 2], d |-> 4]
    /\ [f EXCEPT !.a = [@ EXCEPT !.c = @ + 1]].a.c = 3
    /\ f.a.b = 1 /\ DOMAIN f = {"a", "d"}
    /\ [x \in 1..2 |-> x * x] = <<1, 4>> /\ [x \in 1..2, y \in {5} |-> x + y][2, 5] = 7
    /\ (1 :> "a" @@ 2 :> "b" @@ 1 :> "c") = <<"a", "b">>
    /\ (<<1, 2, 3>> @@ [x \in 3..4 |-> 0]) = <<1, 2, 3, 0>>

ASSUME SequencesAndStrings ==
    /\ Append(Tail(<<1, 2>>), 3) \o <<Head(<<4>>)>> = <<2, 3, 4>>
    /\ SubSeq(<<1, 2, 3>>, 2, 3) = <<2, 3>> /\ SubSeq(<<1>>, 5, 4) = <<>>
    /\ SelectSeq(<<1, 2, 3>>, LAMBDA x : x # 2) = <<1, 3>> /\ SortSeq(<<2, 3, 1>>, >) = <<3, 2, 1>>
    /\ "a" \o ToString(1) = "a1" /\ Len("abc") = 3

ASSUME Choice ==
    /\ (CHOOSE x \in {3, -1, 2} : x > 0) = 2 /\ (CHOOSE s \in {{1, 2}, {3}} : TRUE) = {3}
    /\ \A x \in 1..3 : (CASE x = 1 -> 10 [] x = 2 -> 20 [] OTHER -> 30) = 10 * x

Either(c, a, b) == IF c THEN a ELSE b
Twice(F(_), x) == F(F(x))
a ++ b == a + 2 * b

ASSUME ArgumentsAreLazy ==
    /\ Either(TRUE, 1, Head(<<>>)) = 1 /\ (LET never == 1 \div 0 IN TRUE)
    /\ \A x \in 1..3 : LET y == x * 2 IN \A z \in 1..2 : Twice(LAMBDA n : n + y + z, 0) = 4 * x + 2 * z
    /\ 1 ++ 2 = 5

RECURSIVE Fold(_, _, _), Even(_), Odd(_), Fib(_)
Fold(Op(_, _), acc, S) == IF S = {} THEN acc ELSE LET x == CHOOSE y \in S : TRUE IN Op(x, Fold(Op, acc, S \ {x}))
Even(n) == n = 0 \/ Odd(n - 1)
Odd(n) == n # 0 /\ Even(n - 1)
Fib(n) == IF n < 2 THEN n ELSE LET a == Fib(n - 1) b == Fib(n - 2) IN a + b + a - a
factorial[n \in Nat] == IF n = 0 THEN 1 ELSE n * factorial[n - 1]

ASSUME Recursion ==
    /\ Fold(LAMBDA S, sum : sum + Fold(+, 0, S), 0, {{1, 2}, {10, 20}}) = 33
    /\ Even(10) /\ Odd(7) /\ ~Odd(4) /\ Fib(15) = 610 /\ factorial[6] = 720
    /\ \A k \in 1..3 : LET RECURSIVE Times(_)
                           Times(n) == IF n = 0 THEN 0 ELSE k + Times(n - 1)
                       IN Times(4) = 4 * k
    /\ LET paths[x, y \in 0..3] == IF x * y = 0 THEN 1 ELSE paths[x - 1, y] + paths[x, y - 1]
       IN paths[3, 3] = 20 /\ Cardinality(DOMAIN paths) = 16

ASSUME BagAlgebra ==
    LET b == SetToBag({1, 2}) (+) SetToBag({2}) IN
    /\ b = <<1, 2>> /\ BagCardinality(b) = 3 /\ CopiesIn(5, b) = 0 /\ IsABag(b)
    /\ b (-) SetToBag({1}) = (2 :> 2) /\ SetToBag({2}) \sqsubseteq b
    /\ BagUnion({b, SetToBag({1})}) = <<2, 2>>
    /\ Cardinality(SubBag(b)) = 6
==============================================================================
