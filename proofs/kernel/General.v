(** general.general_bounds for probabilities, from the utilities to the bounds, for any number of
    classes from 2 to 2^32. *)

From Verified Require Export Corner Margin.

Lemma product_error e w W y Y : 0 <= e <= 100 -> is_weight w W -> 0 <= Y <= 0x1p33 -> near e y Y ->
  Rabs (w * y - W * Y) <= (e + 3.01) * UNIT * (W * Y) + 0x1p34 * TRACE.
Proof.
  intros He Hw HY Hy. pose proof (weight_close _ _ Hw) as Ew. destruct Hw as (_ & PW & _).
  assert (e * Y <= 100 * Y) by nra. assert (0 <= W * Y) by nra.
  pose proof (product_le _ y _ (1.001 * Y) Ew ltac:(linear)).
  pose proof (product_le W _ W _ ltac:(linear) Hy). linear.
Qed.

(** The errors of a weight, of a factor and of the quotient together. *)
Theorem probability_error behind ratio Ratio factor Factor :
  is_weight ratio Ratio -> 1 <= Factor <= 0x1p33 -> near 60.5 factor Factor ->
  estimate 67 (quotient behind ratio factor)
    (if behind then Ratio / (Ratio + Factor) else 1 / (1 + Ratio * Factor)).
Proof.
  intros Hr HF Hf. pose proof (proj1 (proj2 Hr)) as PR. unfold quotient, add, mul.
  destruct behind; cbn [select].
  - apply (estimate_le (61.6 + 4.1)); [|lra]. apply share_error; [lra|exact Hr|lra|].
    apply weight_close in Hr.
    pose proof (rnd_error (ratio + factor) (1.001 * (Ratio + Factor)) ltac:(linear)). linear.
  - assert (0 <= Ratio * Factor) by nra.
    apply (estimate_le (0 + 65.6 + 1.1)); [|lra]. apply quotient_error; [lra..|linear|].
    pose proof (product_error 60.5 _ _ _ Factor ltac:(lra) Hr ltac:(lra) Hf).
    pose proof (rnd_error (ratio * factor) (1.001 * (1 + Ratio * Factor)) ltac:(linear)).
    pose proof (rnd_error (1 + rnd (ratio * factor)) (1.001 * (1 + Ratio * Factor)) ltac:(linear)).
    linear.
Qed.

(** What general._field finds of the [ends]: the two greatest, and the sum [s] of the weights of
    those below the first, relative to the second. *)
Definition is_field (parts : R * R) (ends : list R) (first second s : R) : Prop :=
  (exists others, Permutation ends (first :: second :: others) /\
  Forall (fun x => x <= second) others) /\
  second <= first /\ row_sum (map (untied (fun x => weight x second parts 0) first) ends) s.

Section Field.
Variables (k : R) (parts : R * R) (ends : list R) (first second s : R).

Let rest := add s (sub (ties first ends) 1).
Let total := fma (weight second first parts 0) rest 1.
Let strongest opposite := select (Req_bool opposite first) second first.
Let factor opposite :=
  select (Req_bool opposite first) rest (sub total (weight opposite first parts 0)).

(** general._odds, then margin._probability. *)
Definition general_share (own opposite : R) : R :=
  let ratio := weight (Rmin own (strongest opposite)) (Rmax own (strongest opposite)) parts 0 in
  quotient (Rlt_bool own (strongest opposite)) ratio (Rmax (factor opposite) 1).

Hypotheses (Hk : splits k parts) (Hformat : forall x, In x ends -> format x).
Hypotheses (Hn : INR (length ends) <= 0x1p32) (Hfield : is_field parts ends first second s).

Let f shift x := exp (k * (x - shift)).
Let Z shift := sum (map (f shift) ends).

Lemma f_1 x : f x x = 1.
Proof. unfold f. rewrite <- exp_0. f_equal. ring. Qed.

Lemma f_range shift x : x <= shift -> 0 < f shift x <= 1.
Proof.
  pose proof (splits_nonneg _ _ Hk). split; [apply exp_pos|]. rewrite <- exp_0. apply exp_le. nra.
Qed.

Lemma field_facts :
  In first ends /\ In second ends /\ 1 <= Z second - f second first <= 0x1p32 /\
  (first = second \/ ties first ends = 1) /\
  forall x, In x ends -> x <> first -> x <= second /\ 1 + f first x <= Z first.
Proof.
  destruct Hfield as ((others & P & Ho) & Hs & _). unfold Z.
  rewrite !(sum_permuted _ _ (Permutation_map _ P)). cbn [map sum fold_right]. fold sum.
  rewrite !f_1.
  split; [rewrite P; simpl; auto|]. split; [rewrite P; simpl; auto|]. split; [|split].
  - assert (0 <= sum (map (f second) others) <= INR (length others)).
    { clear P. induction Ho as [|x ? Hx%f_range]; cbn [length]; rewrite ?S_INR; simpl; lra. }
    pose proof Hn as L. rewrite (Permutation_length P) in L. cbn [length] in L. rewrite !S_INR in L.
    unfold sum in *. lra.
  - destruct (Req_dec first second); [now left|right]. unfold ties.
    rewrite (proj1 (Permutation_count_occ Req_EM_T _ _) P), count_occ_cons_eq by easy.
    rewrite (proj1 (count_occ_not_In _ _ _)); [easy|]. rewrite Forall_forall in Ho.
    intros [|I%Ho]; lra.
  - intros x [|I]%(Permutation_in _ P) Hx; [congruence|]. rewrite Forall_forall in Ho.
    split; [destruct I as [|I%Ho]; lra|]. apply Rplus_le_compat_l.
    apply (member_le_sum (f first) x (second :: others)); [|exact I].
    apply Forall_forall. left. apply exp_pos.
Qed.

Lemma rest_error : near 24.1 rest (Z second - f second first).
Proof.
  destruct field_facts as (I1 & I2 & HR & Ht & Hx). destruct (ties_exact _ _ I1 Hn) as [T1 Ts].
  destruct (weights_close (untied (fun x => weight x second parts 0) first)
    (untied (f second) first) ends)
    as (T & P & Ew).
  { apply Forall_forall. intros x I. unfold untied. destruct (Req_bool_spec x first) as [|N]; simpl.
    - split; [apply term_0|split; [lra|left; linear]].
    - apply weight_error; auto. now apply Hx. }
  destruct (row_sum_error _ _ (proj2 (proj2 Hfield)) T) as [_ Es].
  assert (E : Z second - f second first = sum (map
    (untied (f second) first) ends) + (ties first ends - 1)).
  { unfold Z. rewrite (untied_sum _ first). destruct Ht as [<- | ->]; rewrite ?f_1; ring. }
  unfold rest, add. rewrite Ts. clear Hx Ht Ts. pose proof Hn.
  pose proof (rnd_error (s + (ties first ends - 1)) (1.001 * (Z second - f second first))
    ltac:(linear)).
  linear.
Qed.

Lemma factor_error x : In x ends ->
  let Factor := Z (strongest x) - f (strongest x) x in
  1 <= Factor <= 0x1p33 /\ near 60.5 (factor x) Factor.
Proof.
  intros I. destruct field_facts as (I1 & I2 & HR & _ & Hx). pose proof rest_error as Er.
  unfold strongest, factor. destruct (Req_bool_spec x first) as [->|N]; cbn [select].
  { clear Hx. split; linear. }
  destruct (Hx x I N) as [Hs Hz]. clear Hx. pose proof (proj1 (proj2 Hfield)) as Hf.
  assert (E : Z first = f first second * (Z second - f second first) + 1).
  { unfold Z, f. rewrite (shift_sum k first second), (Rmult_minus_distr_l (exp _)), <- exp_plus.
    replace (k * _ + k * _) with 0 by ring. rewrite exp_0. ring. }
  assert (W : forall y, In y ends -> y <= first -> is_weight (weight y first parts 0) (f first y))
    by (intros; apply weight_error; auto).
  pose proof (product_error 24.1 _ _ _ (Z second - f second first) ltac:(lra) (W _ I2 Hf)
    ltac:(lra) Er).
  pose proof (weight_close _ _ (W _ I ltac:(lra))). clear W Er.
  pose proof (f_range _ _ Hf). pose proof (f_range first x ltac:(lra)). split; [nra|].
  pose proof (rnd_error (weight second first parts 0 * rest + 1) (1.001 * Z first) ltac:(linear)).
  assert (near 28.2 total (Z first)) by (unfold total, fma; linear). unfold sub.
  pose proof (rnd_error (total - weight x first parts 0) (1.001 * (Z first - f first x))
    ltac:(linear)).
  linear.
Qed.

Theorem general_error own i : (i < length ends)%nat -> format (nth i own 0) ->
  estimate 67 (general_share (nth i own 0) (nth i ends 0)) (corner_softmax k own ends i).
Proof.
  intros Hi Fo. destruct (factor_error _ (nth_In _ 0 Hi)) as [HF Ef].
  rewrite corner_softmax_odds by exact Hi. unfold general_share, probability, odds, gaps.
  set (o := nth i own 0) in *. set (m := strongest _) in *. rewrite map_map, (shift_sum k o m).
  assert (Fm : format m).
  { destruct field_facts as (? & ? & _). unfold m, strongest. destruct Req_bool; simpl; auto. }
  replace (sum _) with (Z m - f m (nth i ends 0))
    by (unfold Z; rewrite (sum_rivals _ _ i Hi); unfold f; ring).
  set (F := Z m - _) in *. clearbody F m o.
  assert (Em : near 60.5 (Rmax (factor (nth i ends 0)) 1) F)
    by (unfold Rmax; destruct Rle_dec; linear).
  destruct (Rlt_bool_spec o m).
  - rewrite Rmin_left, Rmax_right by lra. replace (1 / _) with (f m o / (f m o + F)).
    + apply (probability_error true); auto. apply weight_error; auto with real.
    + replace (k * (m - o)) with (- (k * (o - m))) by ring. rewrite exp_Ropp. unfold f.
      pose proof (exp_pos (k * (o - m))). field. lra.
  - rewrite Rmin_right, Rmax_left, (Rmult_comm F) by lra.
    apply (probability_error false); auto. apply weight_error; auto.
Qed.
End Field.

Theorem general_encloses k parts lo hi weak1 weak2 weak_sum strong1 strong2 strong_sum u i :
  splits k parts -> Forall format lo -> Forall format hi -> INR (length u) <= 0x1p32 ->
  is_field parts lo weak1 weak2 weak_sum -> is_field parts hi strong1 strong2 strong_sum ->
  box lo hi u -> (i < length u)%nat ->
  below (general_share parts hi strong1 strong2 strong_sum (nth i lo 0) (nth i hi 0))
    <= softmax k u i <=
  above (general_share parts lo weak1 weak2 weak_sum (nth i hi 0) (nth i lo 0)).
Proof.
  rewrite !Forall_forall. intros Hk Flo Fhi Hn Hweak Hstrong Hu Hi.
  pose proof (corner_bounds k lo hi u i (splits_nonneg _ _ Hk) Hu Hi) as B.
  destruct Hu as [Ll%ordered_length Lh%ordered_length].
  split; [eapply Rle_trans; [|apply B]|eapply Rle_trans; [apply B|]];
    apply margin_encloses, (estimate_le 67); try lra;
    apply general_error; rewrite ?Ll, <- ?Lh; auto; [apply Flo|apply Fhi]; apply nth_In; lia.
Qed.
