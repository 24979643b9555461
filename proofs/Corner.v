(** The range of a probability over a box, at a fixed k: it is least and greatest at two corners. *)

From Verified Require Export Softmax.

(** With [own = lo] and [others = hi] this is equation (10), and the other way round (11). *)
Definition corner_share (f : R -> R) (own others : list R) (i : nat) : R :=
  f (nth i own 0) / (f (nth i own 0) + sum (map f (rivals others i))).

(** Likewise equations (4) and (5). *)
Definition corner_softmax (k : R) := corner_share (fun x => exp (k * x)).

Lemma quotient_le w w' s s' : 0 < w <= w' -> 0 <= s' <= s -> w / (w + s) <= w' / (w' + s').
Proof.
  intros Hw Hs. apply Rmult_le_reg_r with ((w + s) * (w' + s')); [nra|].
  field_simplify; nra.
Qed.

Lemma share_at_corner f own others i :
  (i < length others)%nat -> share f (corner own others i) i = corner_share f own others i.
Proof.
  intros Hi. destruct (corner_spec own others i Hi) as (A & B & C).
  unfold share. rewrite (sum_rivals f _ i) by lia. now rewrite B, C.
Qed.

(** * Any positive increasing weight *)

Theorem share_bounds f lo hi u i :
  (forall x, 0 < f x) -> (forall x y, x <= y -> f x <= f y) ->
  box lo hi u -> (i < length u)%nat ->
  corner_share f lo hi i <= share f u i <= corner_share f hi lo i.
Proof.
  intros Hpos Hinc [Hlo Hhi] Hi. unfold share. rewrite (sum_rivals f u i Hi).
  split; apply quotient_le; split;
    auto using ordered_nth, sum_le, ordered_rivals, sum_nonneg, Rlt_le.
Qed.

Theorem share_attained f lo hi i :
  Forall2 Rle lo hi -> (i < length lo)%nat ->
  (exists u, box lo hi u /\ share f u i = corner_share f lo hi i) /\
  (exists u, box lo hi u /\ share f u i = corner_share f hi lo i).
Proof.
  intros H Hi. destruct (corners_in_box lo hi i H Hi). apply ordered_length in H.
  split; eexists; (split; [|apply share_at_corner; lia]); assumption.
Qed.

(** The linear-time form: one total serves every class. *)
Theorem linear_time f lo hi i :
  (i < length lo)%nat -> (i < length hi)%nat ->
  let m := f (nth i hi 0) - f (nth i lo 0) in
  corner_share f lo hi i = f (nth i lo 0) / (sum (map f hi) - m) /\
  corner_share f hi lo i = f (nth i hi 0) / (sum (map f lo) + m).
Proof.
  intros Hlo Hhi m. unfold corner_share, m.
  rewrite (sum_rivals f lo i Hlo), (sum_rivals f hi i Hhi). split; f_equal; ring.
Qed.

(** * Softmax: equations (4) and (5) *)

Theorem corner_bounds k lo hi u i :
  0 <= k -> box lo hi u -> (i < length u)%nat ->
  corner_softmax k lo hi i <= softmax k u i <= corner_softmax k hi lo i.
Proof.
  intros Hk. apply (share_bounds (fun x => exp (k * x))); intros; [apply exp_pos|apply exp_le; nra].
Qed.

Theorem corner_attained k lo hi i :
  Forall2 Rle lo hi -> (i < length lo)%nat ->
  (exists u, box lo hi u /\ softmax k u i = corner_softmax k lo hi i) /\
  (exists u, box lo hi u /\ softmax k u i = corner_softmax k hi lo i).
Proof. exact (share_attained (fun x => exp (k * x)) lo hi i). Qed.

(** * The same in terms of the odds *)

Lemma corner_softmax_odds k own others i :
  (i < length others)%nat -> corner_softmax k own others i = probability (gaps own others i) k.
Proof.
  intros Hi. rewrite <- softmax_corner by exact Hi. symmetry.
  exact (share_at_corner (fun x => exp (k * x)) own others i Hi).
Qed.

Theorem corner_odds k lo hi u i :
  0 <= k -> box lo hi u -> (i < length u)%nat ->
  probability (gaps lo hi i) k <= softmax k u i <= probability (gaps hi lo i) k.
Proof.
  intros Hk Hu Hi. pose proof (ordered_length _ _ (proj1 Hu)).
  pose proof (ordered_length _ _ (proj2 Hu)).
  rewrite <- !corner_softmax_odds by lia. now apply corner_bounds.
Qed.
