(** The range of a probability when k lies in [a, b], which the paper leaves open. *)

Set Warnings "-ambiguous-paths".
From Coquelicot Require Import Coquelicot.
From Verified Require Export Corner.

(** * The odds as a function of k *)

Theorem slope_is_derivative d k : derivable_pt_lim (odds d) k (slope d k).
Proof.
  induction d as [|x d IH]; [apply derivable_pt_lim_const|].
  apply (derivable_pt_lim_plus (fun k => exp (k * x)) (odds d)); [|exact IH].
  apply is_derive_Reals. auto_derive; [easy|ring].
Qed.

Theorem odds_tangent d t k : odds d t + slope d t * (k - t) <= odds d k.
Proof.
  unfold odds, slope. induction d as [|x d IH]; simpl; [lra|].
  replace (k * x) with (t * x + (k - t) * x) by ring. rewrite exp_plus.
  pose proof (exp_ineq1_le ((k - t) * x)). pose proof (exp_pos (t * x)). nra.
Qed.

Theorem odds_convex d a b s :
  0 <= s <= 1 -> odds d ((1 - s) * a + s * b) <= (1 - s) * odds d a + s * odds d b.
Proof.
  intros Hs. set (k := (1 - s) * a + s * b).
  pose proof (Rmult_le_compat_l (1 - s) _ _ ltac:(lra) (odds_tangent d k a)).
  pose proof (Rmult_le_compat_l s _ _ ltac:(lra) (odds_tangent d k b)).
  unfold k in *. lra.
Qed.

Theorem odds_greatest_at_end d a b k : a <= k <= b -> odds d k <= Rmax (odds d a) (odds d b).
Proof.
  intros Hk. pose proof (odds_tangent d k a). pose proof (odds_tangent d k b).
  apply Rmax_Rle. destruct (Rle_dec 0 (slope d k)); [right|left]; nra.
Qed.

(** The least value on [a, b] of the tangent at [t]. *)
Definition tangent_floor (d : list R) (a b t : R) : R :=
  odds d t + Rmin (slope d t * (a - t)) (slope d t * (b - t)).

Lemma odds_above_floor d a b t k : a <= k <= b -> tangent_floor d a b t <= odds d k.
Proof.
  intros Hk. pose proof (odds_tangent d t k). unfold tangent_floor, Rmin.
  destruct (Rle_dec 0 (slope d t)), Rle_dec; nra.
Qed.

(** A stationary point, or an end from which the odds rise into the interval. *)
Definition peak (d : list R) (a b t : R) : Prop :=
  a <= t <= b /\ (slope d t = 0 \/ (t = a /\ 0 <= slope d a) \/ (t = b /\ slope d b <= 0)).

Theorem odds_least_at_peak d a b t k : peak d a b t -> a <= k <= b -> odds d t <= odds d k.
Proof.
  intros [_ H] Hk. pose proof (odds_tangent d t k). destruct H as [H|[[-> H]|[-> H]]]; nra.
Qed.

Lemma slope_continuous d : continuity (slope d).
Proof.
  induction d as [|x d IH]; [now apply continuity_const|].
  apply (continuity_plus (fun k => x * exp (k * x)) (slope d)); [reg|exact IH].
Qed.

Theorem peak_exists d a b : a <= b -> exists t, peak d a b t.
Proof.
  intros Hab. unfold peak.
  destruct (Rle_dec 0 (slope d a)); [exists a; lra|].
  destruct (Rle_dec (slope d b) 0); [exists b; lra|].
  destruct (IVT_cor (slope d) a b (slope_continuous d) Hab) as [t Ht]; [nra|exists t; lra].
Qed.

(** * The probability over a box and an interval of k *)

Theorem minimum_at_end a b k lo hi u i :
  0 <= a -> a <= k <= b -> box lo hi u -> (i < length u)%nat ->
  Rmin (probability (gaps lo hi i) a) (probability (gaps lo hi i) b) <= softmax k u i.
Proof.
  intros Ha Hk Hu Hi. eapply Rle_trans; [|apply (corner_odds k lo hi); auto; lra].
  destruct (proj1 (Rmax_Rle _ _ _) (odds_greatest_at_end (gaps lo hi i) a b k Hk)).
  - eapply Rle_trans; [apply Rmin_l|now apply probability_le].
  - eapply Rle_trans; [apply Rmin_r|now apply probability_le].
Qed.

(** Any [t] gives a bound, however roughly it was found. *)
Theorem tangent_bound a b t k lo hi u i :
  0 <= a -> a <= k <= b -> box lo hi u -> (i < length u)%nat ->
  0 < 1 + tangent_floor (gaps hi lo i) a b t ->
  softmax k u i <= 1 / (1 + tangent_floor (gaps hi lo i) a b t).
Proof.
  intros Ha Hk Hu Hi Hpos. eapply Rle_trans; [apply (corner_odds k lo hi); auto; lra|].
  pose proof (odds_above_floor (gaps hi lo i) a b t k Hk).
  unfold probability, Rdiv. rewrite !Rmult_1_l. apply Rinv_le_contravar; lra.
Qed.

Theorem maximum_at_peak a b t k lo hi u i :
  0 <= a -> a <= k <= b -> box lo hi u -> (i < length u)%nat ->
  peak (gaps hi lo i) a b t -> softmax k u i <= probability (gaps hi lo i) t.
Proof.
  intros Ha Hk Hu Hi Ht. eapply Rle_trans; [apply (corner_odds k lo hi); auto; lra|].
  now apply probability_le, (odds_least_at_peak _ a b).
Qed.

(** The values that the probability of class [i] takes. *)
Definition attained (a b : R) (lo hi : list R) (i : nat) (p : R) : Prop :=
  exists k u, a <= k <= b /\ box lo hi u /\ softmax k u i = p.

Lemma corners_attained a b k lo hi i :
  a <= k <= b -> Forall2 Rle lo hi -> (i < length lo)%nat ->
  attained a b lo hi i (probability (gaps lo hi i) k) /\
  attained a b lo hi i (probability (gaps hi lo i) k).
Proof.
  intros Hk H Hi. destruct (corners_in_box lo hi i H Hi). apply ordered_length in H.
  split; exists k; eexists; (split; [exact Hk|split; [|apply softmax_corner; lia]]); assumption.
Qed.

(** The exact range: both of its ends are attained, and nothing outside them is. *)
Theorem interval_k_range a b lo hi i :
  0 <= a <= b -> Forall2 Rle lo hi -> (i < length lo)%nat ->
  exists t, peak (gaps hi lo i) a b t /\
    let least := Rmin (probability (gaps lo hi i) a) (probability (gaps lo hi i) b) in
    let greatest := probability (gaps hi lo i) t in
    attained a b lo hi i least /\ attained a b lo hi i greatest /\
    forall p, attained a b lo hi i p -> least <= p <= greatest.
Proof.
  intros [Ha Hab] H Hi. destruct (peak_exists (gaps hi lo i) a b Hab) as [t Ht].
  exists t. split; [exact Ht|]. split; [|split].
  - apply Rmin_case; apply corners_attained; auto; lra.
  - apply corners_attained; auto. apply Ht.
  - intros p (k & u & Hk & Hu & <-). rewrite (ordered_length _ _ (proj1 Hu)) in Hi.
    split; [now apply minimum_at_end|now apply (maximum_at_peak a b)].
Qed.
