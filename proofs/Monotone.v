(** Equations (12) and (13) take k = a for the least probability and k = b for the greatest.
    That needs a condition which the paper leaves out. *)

Set Warnings "-ambiguous-paths".
From Interval Require Import Tactic.
From Verified Require Export IntervalK.

Lemma odds_fall own others i k k' :
  Forall (fun x => x <= nth i own 0) (rivals others i) -> k <= k' ->
  odds (gaps own others i) k' <= odds (gaps own others i) k.
Proof.
  intros H Hk. unfold odds, gaps. induction H; simpl; [lra|].
  apply Rplus_le_compat; [apply exp_le; nra|assumption].
Qed.

(** (12) holds if lo_i >= hi_j for every rival j. *)
Theorem equation_12 a b k lo hi u i :
  Forall (fun x => x <= nth i lo 0) (rivals hi i) ->
  0 <= a -> a <= k <= b -> box lo hi u -> (i < length u)%nat ->
  corner_softmax a lo hi i <= softmax k u i.
Proof.
  intros H Ha Hk Hu Hi.
  rewrite corner_softmax_odds by now rewrite <- (ordered_length _ _ (proj2 Hu)).
  eapply Rle_trans; [|apply (corner_odds k lo hi); auto; lra]. now apply probability_le, odds_fall.
Qed.

(** (13) holds if hi_i >= lo_j for every rival j. Both values are attained: [corner_attained]. *)
Theorem equation_13 a b k lo hi u i :
  Forall (fun x => x <= nth i hi 0) (rivals lo i) ->
  0 <= a -> a <= k <= b -> box lo hi u -> (i < length u)%nat ->
  softmax k u i <= corner_softmax b hi lo i.
Proof.
  intros H Ha Hk Hu Hi. rewrite corner_softmax_odds by now rewrite (ordered_length _ _ (proj1 Hu)).
  eapply Rle_trans; [apply (corner_odds k lo hi); auto; lra|]. now apply probability_le, odds_fall.
Qed.

(** With u in ([0, 3], [0.5, 1]) and k in [1, 2], class 0 has the greatest midpoint and the greatest
    upper end. Yet (12) gives 0.2689, and its probability can be 0.1192. *)
Theorem equation_12_fails :
  let lo := [0; 0.5] in let hi := [3; 1] in let u := [0; 1] in
  box lo hi u /\ softmax 2 u 0 < 0.1193 /\ 0.2689 < corner_softmax 1 lo hi 0.
Proof.
  split; [split; repeat (apply Forall2_cons; [lra|]); constructor|].
  unfold softmax, corner_softmax, corner_share; simpl. split; interval with (i_prec 30).
Qed.

(** With u in ([0, 3], [-2, -1]) and k in [1, 2], (13) gives 0.1192 for class 1,
    which reaches 0.2689. *)
Theorem equation_13_fails :
  let lo := [0; -2] in let hi := [3; -1] in let u := [0; -1] in
  box lo hi u /\ corner_softmax 2 hi lo 1 < 0.1193 /\ 0.2689 < softmax 1 u 1.
Proof.
  split; [split; repeat (apply Forall2_cons; [lra|]); constructor|].
  unfold softmax, corner_softmax, corner_share; simpl. split; interval with (i_prec 30).
Qed.
