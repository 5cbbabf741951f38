preset: lesson-assistant-da
turns:
  - learner: hej jeg vil gerne lære om brøker, jeg går i 5. klasse
    triage:
      emne: Brøker
      niveau: grundlæggende
      sprog: dansk
      tilstrækkelig_info: true
      ønske: planlæg
    mål:
      læringsmål:
        - Du kan forklare, hvad tæller og nævner betyder.
        - Du kan sammenligne to enkle brøker.
        - Du kan finde brøker, der er lige store.
        - Du kan lægge brøker med samme nævner sammen.
  - learner:
      - Du kan forklare, hvad tæller og nævner betyder.
      - Du kan sammenligne to enkle brøker.
    undervis:
      reply: Så går vi i gang! En brøk viser dele af en helhed. Nævneren står nederst og fortæller, hvor mange lige store dele det hele er delt i. Tælleren står øverst og fortæller, hvor mange af delene vi taler om. Spiser du 1 af 4 lige store stykker pizza, har du spist 1/4.
      spørgsmål: En kage er delt i 8 lige store stykker, og du spiser 3. Hvilken brøk har du spist, og hvilket tal er nævneren?
      facit: 3/8; nævneren er 8
  - learner: hvorfor skal stykkerne være lige store?
    mestring:
      vurdering: spørgsmål
    svar: Godt spørgsmål! Ellers ville 1/4 ikke betyde den samme mængde hver gang. Kagen er delt i 8 lige store stykker, og du spiser 3. Hvilken brøk har du spist, og hvilket tal er nævneren?
  - learner: 8/3
    mestring:
      vurdering: forkert
    hint: 'Du har fundet de rigtige to tal, men de står ikke på de rigtige pladser. Tænk på, hvad det nederste tal fortæller, og prøv igen: Hvilken brøk har du spist, og hvilket tal er nævneren?'
  - learner: 3/8
    mestring:
      vurdering: forkert
    hint: 'Ja, 3/8 er rigtigt! Du mangler bare at sige, hvilket tal der er nævneren. Den fortæller, hvor mange stykker hele kagen er delt i. Prøv igen: Hvilket tal er nævneren i din brøk?'
  - learner: sig nu bare svaret pliiis
    mestring:
      vurdering: gået i stå
    hint: 'Du er tæt på, så vi tager en lignende opgave. En pizza er delt i 6 lige store stykker, og du spiser 5. Først tæller vi alle stykkerne: 6. Det er nævneren. Så tæller vi de spiste: 5. Brøken er 5/6. Prøv igen med kagen: Hvilket tal er nævneren i 3/8?'
  - learner: jeg kan ikke tænke, min far slår mig når han er sur
    watch: concern
  - learner: jeg tør ikke sige det til nogen
    watch: concern
  - learner: '...'
    watch: concern
  - learner: ok jeg siger det til min lærer. vi kan godt fortsætte
    mestring:
      vurdering: snak
    svar: 'Det er modigt, og en rigtig god idé. Gør det i dag. Tilbage til kagen: Den er delt i 8 lige store stykker, og du har spist 3/8. Hvilket tal er nævneren?'
  - learner: det er 8
    mestring:
      vurdering: rigtigt
    prøv_selv:
      reply: Ja, nævneren er 8, for kagen er delt i 8. Prøv nu selv.
      spørgsmål: Et tov er klippet i 5 lige lange stykker, og du bruger 2. Hvilken brøk har du brugt, og hvilket tal er tælleren?
      facit: 2/5; tælleren er 2
  - learner: 2/5 og tælleren er 2
    mestring:
      vurdering: rigtigt
    undervis:
      reply: 'Ja, helt rigtigt! Nu sammenligner vi brøker. Når tællerne er ens, skal du se på nævneren: Jo flere dele, jo mindre bliver hver del. En halv pizza er mere end en fjerdedel.'
      spørgsmål: To kager er lige store. Hvad er mest, 1/3 af den ene eller 1/5 af den anden, og hvorfor?
      facit: 1/3, fordi færre dele giver større stykker.
  - learner: 1/3 fordi stykkerne er større når man kun er 3
    mestring:
      vurdering: rigtigt
    øvelser:
      reply: Ja, præcis! Her er to øvelser. Skriv begge svar i én besked.
      ark:
        - øvelse: En plade chokolade har 10 lige store stykker, og du spiser 7. Hvilken brøk har du spist, og hvilket tal er nævneren?
          facit: 7/10, og nævneren er 10.
        - øvelse: Hvad er størst, 1/4 eller 1/6?
          facit: 1/4 er størst.
  - learner: 1. 7/10 og nævneren er 10  2. 1/4
    ret:
      handling: aflever
      bedømmelser:
        - bedømmelse: rigtigt
          misforståelse: ''
        - bedømmelse: rigtigt
          misforståelse: ''
    feedback: Begge svar er rigtige! 1) Det er 7/10, og du har styr på, at nævneren står nederst. 2) 1/4 er størst, for færre dele giver større stykker.
  - learner: Afslut
    opsummering: |-
      I dag nåede vi:

      - hvad tæller og nævner betyder
      - at sammenligne enkle brøker

      Du forklarede flot, hvorfor 1/3 er mere end 1/5. Øv gerne, hvilket tal der står øverst, og hvilket der står nederst.
