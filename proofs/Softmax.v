(** The softmax probability, boxes of utilities and odds. Classes are counted from 0. *)

From Coq Require Export Reals List Lra Lia.
Export ListNotations.
Open Scope R_scope.

(** * Definitions *)

Definition sum (xs : list R) : R := fold_right Rplus 0 xs.

(** Equation (9) of the paper: the share of class [i] under the weight [f]. *)
Definition share (f : R -> R) (u : list R) (i : nat) : R := f (nth i u 0) / sum (map f u).

(** Equation (1). *)
Definition softmax (k : R) (u : list R) (i : nat) : R :=
  exp (k * nth i u 0) / sum (map (fun x => exp (k * x)) u).

(** The three lists have one length, and lo_j <= u_j <= hi_j for every j. *)
Definition box (lo hi u : list R) : Prop := Forall2 Rle lo u /\ Forall2 Rle u hi.

(** All entries but the [i]th. *)
Definition rivals {A} (u : list A) (i : nat) : list A := firstn i u ++ skipn (S i) u.

(** Class [i] as in [own], and its rivals as in [others]. *)
Definition corner (own others : list R) (i : nat) : list R :=
  firstn i others ++ nth i own 0 :: skipn (S i) others.

(** The differences d_j = others_j - own_i over the rivals j of class [i]. *)
Definition gaps (own others : list R) (i : nat) : list R :=
  map (fun x => x - nth i own 0) (rivals others i).

(** The odds S(k) against a class with the gaps [d], and their derivative S'(k). *)
Definition odds (d : list R) (k : R) : R := sum (map (fun x => exp (k * x)) d).
Definition slope (d : list R) (k : R) : R := sum (map (fun x => x * exp (k * x)) d).

Definition probability (d : list R) (k : R) : R := 1 / (1 + odds d k).

(** * Sums *)

Lemma sum_app xs ys : sum (xs ++ ys) = sum xs + sum ys.
Proof. unfold sum. induction xs; simpl; lra. Qed.

Lemma sum_nonneg {A} (f : A -> R) xs : (forall x, 0 <= f x) -> 0 <= sum (map f xs).
Proof. intros H. induction xs as [|x]; simpl; [|specialize (H x)]; lra. Qed.

Lemma sum_le (f : R -> R) xs ys :
  (forall x y, x <= y -> f x <= f y) -> Forall2 Rle xs ys -> sum (map f xs) <= sum (map f ys).
Proof. intros Hf. induction 1 as [|x y ? ? H]; simpl; [|apply Hf in H]; lra. Qed.

Lemma sum_rivals (f : R -> R) u i :
  (i < length u)%nat -> sum (map f u) = f (nth i u 0) + sum (map f (rivals u i)).
Proof.
  revert i. induction u as [|x u IH]; intros [|i] Hi; simpl in Hi; try lia; [reflexivity|].
  change (rivals (x :: u) (S i)) with (x :: rivals u i). simpl. rewrite (IH i) by lia. ring.
Qed.

(** * Boxes and their corners *)

Lemma ordered_refl u : Forall2 Rle u u.
Proof. induction u; constructor; auto with real. Qed.

Lemma ordered_length xs ys : Forall2 Rle xs ys -> length xs = length ys.
Proof. induction 1; simpl; congruence. Qed.

Lemma ordered_nth xs ys i : Forall2 Rle xs ys -> nth i xs 0 <= nth i ys 0.
Proof. intros H. revert i. induction H; intros [|i]; simpl; auto with real. Qed.

Lemma ordered_rivals xs ys i : Forall2 Rle xs ys -> Forall2 Rle (rivals xs i) (rivals ys i).
Proof.
  intros H. revert i. induction H as [|? ? ? ? ? ? IH]; intros [|i].
  1, 2: constructor.
  - assumption.
  - constructor; [assumption|apply IH].
Qed.

Lemma corner_spec own others i : (i < length others)%nat ->
  length (corner own others i) = length others /\
  nth i (corner own others i) 0 = nth i own 0 /\
  rivals (corner own others i) i = rivals others i.
Proof.
  unfold corner. generalize (nth i own 0) as x. intros x. revert i.
  induction others as [|y ys IH]; intros [|i] Hi; simpl in Hi; try lia; [easy|].
  destruct (IH i) as (A & B & C); [lia|].
  repeat split; [exact (f_equal S A)|exact B|exact (f_equal (cons y) C)].
Qed.

Lemma corners_in_box lo hi i : Forall2 Rle lo hi -> (i < length lo)%nat ->
  box lo hi (corner lo hi i) /\ box lo hi (corner hi lo i).
Proof.
  intros H. revert i. induction H as [|l h lo hi ? ? IH]; intros [|i] Hi; simpl in Hi; try lia.
  - repeat split; constructor; simpl; auto using ordered_refl with real.
  - destruct (IH i) as ([] & []); [lia|]. repeat split; constructor; auto with real.
Qed.

(** * The probability in terms of the odds *)

Lemma exp_le x y : x <= y -> exp x <= exp y.
Proof. intros [H| ->]; [left; now apply exp_increasing|lra]. Qed.

Lemma odds_nonneg d k : 0 <= odds d k.
Proof. apply sum_nonneg. left. apply exp_pos. Qed.

Lemma probability_le d k d' k' : odds d' k' <= odds d k -> probability d k <= probability d' k'.
Proof.
  intros H. pose proof (odds_nonneg d' k'). unfold probability, Rdiv. rewrite !Rmult_1_l.
  apply Rinv_le_contravar; lra.
Qed.

Lemma odds_gaps own others i k :
  odds (gaps own others i) k =
  sum (map (fun x => exp (k * x)) (rivals others i)) / exp (k * nth i own 0).
Proof.
  unfold odds, gaps, Rdiv. induction (rivals others i) as [|x xs IH]; simpl; [ring|].
  rewrite IH, Rmult_plus_distr_r, <- exp_Ropp, <- exp_plus. do 2 f_equal. ring.
Qed.

(** Equation (3). *)
Theorem softmax_odds k u i : (i < length u)%nat -> softmax k u i = probability (gaps u u i) k.
Proof.
  intros Hi. unfold softmax, probability. rewrite odds_gaps, (sum_rivals _ u i Hi).
  pose proof (exp_pos (k * nth i u 0)).
  pose proof (sum_nonneg (fun x => exp (k * x)) (rivals u i) (fun x => Rlt_le _ _ (exp_pos _))).
  field. lra.
Qed.

Theorem softmax_corner k own others i : (i < length others)%nat ->
  softmax k (corner own others i) i = probability (gaps own others i) k.
Proof.
  intros Hi. destruct (corner_spec own others i Hi) as (A & B & C).
  rewrite softmax_odds by lia. unfold gaps. now rewrite B, C.
Qed.
